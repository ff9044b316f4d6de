"""The search for an L-system among the catalogue and the network's proposals."""
