"""Give it a picture of a fractal and get back the system that draws it."""
