"""Affine iterated function systems, which are drawn as their attractors."""
