"""A photograph as a line drawing, which is how the paper reads natural fractals as L-systems."""

import numpy as np
from PIL import Image, ImageOps
from scipy.ndimage import gaussian_laplace

# Edges are found at one scale, so that the answer does not depend on the camera's resolution.
_SIZE = 256
_SIGMA = 1.5
# Faint edges lie everywhere, and the closest drawing to them is a flat wash.
_BLACK_AND_WHITE_PERCENTILES = (95, 99.5)


def edge_picture(picture: Image.Image) -> Image.Image:
    """Where the Laplacian is strongest, white on black, at the picture's own size."""
    scale = _SIZE / max(picture.size)
    grey = ImageOps.grayscale(picture).resize([max(round(side * scale), 1) for side in picture.size])
    levels = np.asarray(grey, np.float32)
    strength = abs(gaussian_laplace(levels - levels.mean(), _SIGMA, truncate=8))
    black, white = np.percentile(strength, _BLACK_AND_WHITE_PERCENTILES)
    # The least range keeps a blank picture blank.
    shares = np.clip((strength - black) / max(white - black, 1), 0, 1)
    edges = Image.fromarray((255 * shares).astype(np.uint8))
    return edges.resize(picture.size).convert("RGB")
