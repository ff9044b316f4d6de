"""New work from an answer: systems near it, a sheet of those, and animations."""
