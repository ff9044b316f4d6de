"""From a file to the regions that are searched. Each is prepared once, for all families."""
