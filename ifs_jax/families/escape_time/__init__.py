"""Julia sets and the Mandelbrot set, which are drawn by escape time."""
