"""The search for L-systems that are in no catalogue."""
