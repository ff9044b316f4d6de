"""A photograph as a line drawing, which is how the paper reads natural fractals as L-systems."""

import numpy as np
from PIL import Image, ImageOps
from scipy.ndimage import gaussian_laplace

from ifs_jax.errors import InputError

# Edges are found at one scale, so that the answer does not depend on the camera's resolution.
_SIZE = 256
_WHITE_PERCENTILE = 99.5


def edge_picture(picture: Image.Image) -> Image.Image:
    """The strength of the Laplacian, white on black, at the picture's own size."""
    scale = _SIZE / max(picture.size)
    grey = ImageOps.grayscale(picture).resize([max(round(side * scale), 1) for side in picture.size])
    levels = np.asarray(grey, np.float32)
    strength = abs(gaussian_laplace(levels - levels.mean(), 0.7, truncate=8))
    # One grey level is the least that counts as an edge, so that a blank picture stays blank.
    white = max(float(np.percentile(strength, _WHITE_PERCENTILE)), 1)
    edges = Image.fromarray((255 * np.minimum(strength / white, 1)).astype(np.uint8))
    return edges.resize(picture.size).convert("RGB")


def family_for_edges(family: str | None) -> str:
    if family not in (None, "lsystem"):
        raise InputError(f"edges are read as an L-system, so the family cannot be {family}")
    return "lsystem"
