"""What lies behind a line drawing: the colour of the paper, and a plot's grid."""

import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image

from ifs_jax.pictures.imaging import background_colour, distance_from

# Out of 255.
_VISIBLE = 4
_NARROWEST = 32
# A grid is fainter than the drawing, whose own lines may also cross the whole picture.
_STRONGEST_SHARE = 0.75


def paper_colour(pixels: UInt8[np.ndarray, "height width 3"]) -> Float[np.ndarray, " 3"]:
    return background_colour(pixels, max(min(pixels.shape[:2]) // 20, 1)).round()


def without_grid(picture: Image.Image) -> Image.Image:
    """The picture with the faint lines that cross all of it painted out, unless it holds nothing else."""
    pixels = np.asarray(picture)
    colour = paper_colour(pixels)
    amounts = distance_from(colour, pixels)
    rows, columns = _levels(amounts.T), _levels(amounts)
    if not (rows.any() or columns.any()) or not (is_kept := amounts > 1.3 * (rows[:, None] + columns)).any():
        return picture
    return Image.fromarray(np.where(is_kept[..., None], pixels, colour.astype(np.uint8)))


def _levels(amounts: UInt8[np.ndarray, "along line"]) -> Float[np.ndarray, " line"]:
    """The strength of the faint lines, whole or dashed, that run from one edge to the other."""
    if amounts.shape[1] < _NARROWEST:
        return np.zeros(amounts.shape[1], np.float32)
    band = max(len(amounts) // 50, 4)
    ends = np.minimum(amounts[:band].max(0), amounts[-band:].max(0))
    candidates = np.flatnonzero(ends > _VISIBLE)
    levels = np.zeros(amounts.shape[1], np.float32)
    found = np.quantile(amounts[:, candidates], 0.7, axis=0) if len(candidates) else 0
    # Only at the edge is a line known to be bare of the drawing.
    levels[candidates] = np.minimum(found, amounts[:band, candidates].max(0))
    is_line = (levels > _VISIBLE) & (np.convolve(levels, np.ones(3), "same") < _STRONGEST_SHARE * amounts.max())
    # A drawing that is cut out closely has lines along both edges, and its own long lines may look like dashes.
    if np.count_nonzero(np.diff(is_line)) < 4 or (ends > np.median(levels[is_line]) / 2).mean() > 0.15:
        return np.zeros_like(levels)
    # Resizing and JPEG leave a fringe beside each line.
    return np.maximum(levels * is_line, np.convolve(levels * is_line, [0.25, 0.3, 0, 0.3, 0.25], "same"))
