"""Systems, captions and weights to and from files."""
