"""L-systems, which a turtle draws."""
