"""Where in a picture the fractal may be."""

import math

import numpy as np
from PIL import Image

from ifs_jax.pictures.imaging import Box
from ifs_jax.pictures.surroundings.labels import find_caption, find_labels
from ifs_jax.pictures.surroundings.page import INWARD, VISIBLE, Cuts, Page, window
from ifs_jax.pictures.surroundings.panels import find_bars, find_panel
from ifs_jax.pictures.surroundings.text import text_lines

_SMALLEST_SIDE = 8
_SMALLEST_REGION = 32
_MOST_LAYERS = 8
# Larger pictures are examined reduced.
_MOST_PIXELS = 2_000_000


def is_blank(picture: Image.Image) -> bool:
    extremes = np.array(picture.getextrema())
    return min(picture.size) < _SMALLEST_SIDE or bool(np.ptp(extremes, axis=1).max() < 4)


def touches_edge(picture: Image.Image) -> bool:
    """Whether anything is drawn on the outermost pixels."""
    return Page(np.asarray(picture)).is_marked_at_edge


def candidate_regions(picture: Image.Image) -> list[Box]:
    """One to three boxes, likeliest first. The whole picture is always among them."""
    whole = (0, 0, *picture.size)
    if min(picture.size) < _SMALLEST_REGION:
        return [whole]
    page, factor = _reduced(picture)
    boxes = [tuple((whole + INWARD * factor * cuts).tolist()) for cuts, _ in _readings(page, _MOST_LAYERS)[:2]]
    return list(dict.fromkeys([*boxes, whole]))


def without_labels(picture: Image.Image) -> Image.Image:
    """The picture with the lines of text on its bare background painted out, unless it holds nothing else."""
    page, factor = _reduced(picture)
    lines = text_lines(page)
    if not lines or np.any([line.members for line in lines], axis=0).all():
        return picture
    cleaned = picture.copy()
    for line in lines:
        cleaned.paste(tuple(page.colour.astype(int).tolist()), ((line.box - 2 * INWARD) * factor).tolist())
    return cleaned


def _readings(page: Page, layers: int) -> list[tuple[Cuts, Page]]:
    """Peels the surroundings off a layer at a time. Each reading is the cuts and what they leave, likeliest first."""

    def peeled(cuts: Cuts) -> list[tuple[Cuts, Page]]:
        inner = _inside(page, cuts) if layers else None
        if inner is None:
            return []
        if _has_fringe(inner) and (trimmed := _inside(page, cuts + 2 * (cuts > 0))) and not trimmed.is_marked_at_edge:
            cuts, inner = cuts + 2 * (cuts > 0), trimmed
        return [(cuts + more, rest) for more, rest in _readings(inner, layers - 1)]

    panel = find_panel(page)
    in_panel = peeled(panel.cuts) if panel else []
    if panel and in_panel:
        # Lines that run into an unlabelled frame suggest that the frame is part of the drawing.
        _, rest = in_panel[0]
        if panel.has_tick_labels or not (rest.is_marked_at_edge and rest.is_two_tone):
            return in_panel
    for find in (find_bars, find_labels, find_caption):
        if readings := peeled(find(page)):
            return readings + in_panel
    return [(np.zeros(4, int), page), *in_panel]


def _has_fringe(page: Page) -> bool:
    """Whether a line drawing's edge is marked, but only as faintly as by the remains of a frame."""
    return page.is_marked_at_edge and page.edge.max() < page.amounts.max() / 3 and page.is_two_tone


def _reduced(picture: Image.Image) -> tuple[Page, int]:
    factor = math.ceil(math.sqrt(picture.width * picture.height / _MOST_PIXELS))
    return Page(np.asarray(picture.reduce(factor))), factor


def _inside(page: Page, cuts: Cuts) -> Page | None:
    """What the cuts leave, unless that is everything or nothing worth a search."""
    box = page.box + INWARD * cuts
    if not cuts.any() or (box[2:] - box[:2]).min() < _SMALLEST_REGION:
        return None
    inner = Page(page.pixels[window(box)])
    return inner if inner.amounts[3:-3, 3:-3].max() > 2 * VISIBLE else None
