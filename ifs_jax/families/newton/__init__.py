"""Newton fractals: the basins of a polynomial's roots under Newton's method."""
