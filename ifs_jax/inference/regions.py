"""Where in a picture the fractal may be."""

import cv2
import numpy as np
from jaxtyping import Bool
from PIL import Image

from ifs_jax.inference.answer import Box
from ifs_jax.inference.imaging import background_colour, distance_from

_SMALLEST_SIDE = 8
_VISIBLE = 12


def is_blank(picture: Image.Image) -> bool:
    extremes = np.array(picture.getextrema())
    return min(picture.size) < _SMALLEST_SIDE or bool(np.ptp(extremes, axis=1).max() < 4)


def candidate_regions(picture: Image.Image) -> list[Box]:
    """The inside of a plot's frame or of a plain border, if there is one, and then the whole picture.

    Both are tried, because some fractals are themselves bounded by a rectangle.
    """
    whole = (0, 0, *picture.size)
    marked = _marked(picture).astype(np.uint8)
    outlines, _ = cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return [whole]
    left, top, width, height = cv2.boundingRect(max(outlines, key=cv2.contourArea))
    part = marked[top : top + height, left : left + width]
    rows, columns = _inside_rules(part.mean(1)), _inside_rules(part.mean(0))
    if not rows or not columns or width * height < 0.1 * marked.size:
        return [whole]
    inner = (left + columns[0], top + rows[0], left + columns[1], top + rows[1])
    return [whole] if inner == whole or is_blank(picture.crop(inner)) else [inner, whole]


def _marked(picture: Image.Image) -> Bool[np.ndarray, "height width"]:
    """Where the picture differs visibly from the colour of its edge."""
    pixels = np.asarray(picture)
    return distance_from(background_colour(pixels, 1), pixels) > _VISIBLE


def _inside_rules(marked_share: np.ndarray) -> tuple[int, int] | None:
    """The span between the unbroken lines at the two ends. Ticks and labels may stick out beyond them."""
    length = len(marked_share)
    unbroken, reach = marked_share > max(0.95 * marked_share.max(), 0.75), length // 8
    if length < 4 * _SMALLEST_SIDE or not (unbroken[:reach].any() and unbroken[-reach:].any()):
        return None

    # A frame starts abruptly, unlike a band of colour that happens to run nearly straight.
    first, last = np.flatnonzero(unbroken)[[0, -1]]
    if np.pad(marked_share, 3)[[first, last + 6]].max() > 0.5:
        return None

    def inset(lines: np.ndarray) -> int:
        first = int(lines.argmax())
        thickness = int(lines[first:].argmin())
        # A thin line is a frame, to be left out with its blurred edge; a thick one is the picture itself.
        return first + thickness + 1 if 0 < thickness < max(length // 80, 4) else first

    return inset(unbroken), length - inset(unbroken[::-1])


def touches_edge(picture: Image.Image) -> bool:
    """Whether anything is drawn on the outermost pixels."""
    marked = _marked(picture)
    return bool(marked[[0, -1]].any() or marked[:, [0, -1]].any())
