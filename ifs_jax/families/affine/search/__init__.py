"""The search for affine maps, and its verdict."""
