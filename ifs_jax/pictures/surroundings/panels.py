"""Straight edges around the fractal: a frame, a pair of axes, an image's own edge, a window's bars."""

import functools
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Bool, Int, Real, UInt8
from scipy import spatial

from ifs_jax.pictures.surroundings.page import (
    INWARD,
    VISIBLE,
    Boxes,
    Components,
    Corners,
    Cuts,
    Mask,
    Page,
    Pixels,
    from_each_side,
    window,
    within,
)
from ifs_jax.pictures.surroundings.text import text_lines

Side = UInt8[np.ndarray, "depth along 3"]

_SMALLEST_PANEL = 48
_THICKEST_RULE = 5
_THINNEST_BAR = 10


class Panel(NamedTuple):
    cuts: Cuts
    has_tick_labels: bool


def find_panel(page: Page) -> Panel | None:
    """The inside of the largest mark, if that is a frame, two axes or a filled rectangle."""
    if panel := _panel_of(page, page.marks):
        return panel
    # An image's outer colour may differ from the page by only a few levels. Unlike JPEG's ripples, it is flat.
    faint = page.amounts > 1
    is_flat = cv2.morphologyEx(page.amounts, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) <= 2
    return _panel_of(page, Components(faint)) if np.mean(faint & is_flat & ~page.marks.mask) > 0.01 else None


def _panel_of(page: Page, marks: Components) -> Panel | None:
    if not len(marks.boxes):
        return None
    index = int(marks.sizes.prod(1).argmax())
    box, size, shape = marks.boxes[index], marks.sizes[index], marks.shape_of(index)
    if size.min() < _SMALLEST_PANEL or size.prod() < 0.04 * marks.mask.size:
        return None
    cuts, is_ruled = _straight_sides(page, box, shape)
    outside = ~within(marks.boxes, box)
    has_tick_labels = bool(cuts[[0, 3]].all()) and _has_tick_labels(marks.boxes[outside], box)
    if shape.mean() > 0.6:
        is_toolbar = size[0] > max(0.9 * page.width, 2.5 * size[1]) and size[1] < 0.4 * page.height
        is_panel = bool(cuts.any()) and not is_toolbar
    elif is_ruled.all() and cuts.all():
        is_panel = not _is_among_islands(marks.boxes[outside], box)
    else:
        is_panel, cuts = bool(is_ruled[[0, 3]].all()) and has_tick_labels, cuts * [1, 0, 0, 1]
    inside = page.pixels[window(page.box + cuts * INWARD)]
    if not is_panel or min(inside.shape[:2]) < _SMALLEST_PANEL // 2:
        return None
    if has_tick_labels:
        return Panel(cuts + (cuts > 0) * _past_inward_ticks(inside), True)
    is_caption = size[0] > 2.5 * size[1] and text_lines(Page(inside))
    return None if is_caption else Panel(cuts, False)


def _straight_sides(page: Page, box: Corners, shape: Mask) -> tuple[Cuts, Bool[np.ndarray, " 4"]]:
    """The cuts past those sides of a mark that are mostly straight, and which of them are straight from end to end."""
    cuts, is_ruled, rooms = np.zeros(4, int), np.zeros(4, bool), abs(box - page.box)
    for side, (covered, pixels) in enumerate(zip(from_each_side(shape), from_each_side(page.pixels), strict=True)):
        # Ticks may stick out beyond the straight edge.
        shares = covered[: max(12, max(shape.shape) // 25)].mean(1)
        if shares.max() > 0.5:
            along = slice(box[1 - side % 2], box[3 - side % 2])
            cuts[side] = _past_edge(pixels[:, along], rooms[side] + int(np.argmax(shares > 0.5)))
            is_ruled[side] = shares.max() > 0.9
    return cuts, is_ruled


def _is_among_islands(others: Boxes, box: Corners) -> bool:
    """Whether the marks around an outline are too large for labels, or lie opposite each other as no labels do."""
    sizes = others[:, 2:] - others[:, :2]
    if not len(others) or (sizes.min(1) > (box[2:] - box[:2]).min() / 5).any():
        return bool(len(others))
    offsets = (others[:, :2] + others[:, 2:] - box[:2] - box[2:]) / 2
    return bool(np.mean(spatial.KDTree(offsets).query(-offsets)[0] < 3) > 0.35)


def _has_tick_labels(others: Boxes, box: Corners) -> bool:
    """Whether small marks stand close by, both to the left and below."""
    left, top, right, bottom = box
    reach = 40 + (right - left) // 10
    beside, under = (left - reach, top - 10, left + 2, bottom), (left, bottom - 2, right + 20, bottom + reach)
    others = others[(others[:, 2:] - others[:, :2]).max(1) > 3]
    return all(within(others, np.array(area)).sum() >= 2 for area in (beside, under))


def _past_edge(side: Side, start: int) -> int:
    """The depth just past the straight edge or thin line near `start`, or 0 if there is none."""
    first = max(start - 3, 0)
    changes = np.diff(side[first : start + 4 * _THICKEST_RULE].astype(np.int16), axis=0)
    near = start - first + _THICKEST_RULE
    # A faint step within one JPEG block of a cut is an echo of the edge that was cut away.
    if abs(np.median(changes[:near], axis=1)).max() < (2 if start > 20 else 10):
        return 0
    # With their signs kept, the changes within a texture cancel.
    means = changes.mean(1)
    steps = abs(means).max(1)
    if steps[:near].max() <= 3 * np.median(steps[near:]):
        return 0
    is_step = steps > max(0.1 * steps[:near].max(), 3 * np.median(steps[near:]))
    last = int(np.flatnonzero(is_step[:near])[-1])
    last += int(is_step[last:].argmin()) - 1
    # A line goes out and comes back, and leaves a faint fringe; an image's edge is a single step.
    is_line = (means[: last + 1][is_step[: last + 1]] @ means[last] < 0).any()
    return first + last + 1 + int(is_line)


def _past_inward_ticks(inside: Pixels) -> Cuts:
    """Ticks are three or more short, thin lines of one length that stand on an edge."""
    ridges = [_ridge_lengths(side) for side in from_each_side(inside)]
    lengths = [np.median(side) for side in ridges if len(side) >= 3 and np.mean(abs(side - np.median(side)) <= 1) > 0.6]
    return np.array([int(max(lengths)) + 2 if lengths and len(side) >= 2 else 0 for side in ridges])


def _ridge_lengths(side: Side) -> Int[np.ndarray, " ridge"]:
    strip = side[: max(12, len(side) // 30)].astype(np.int32)
    before, after = strip[:, 3:-3] - strip[:, :-6], strip[:, 3:-3] - strip[:, 6:]
    lengths = (_strongest(np.minimum(abs(before), abs(after)) * (before * after > 0)) > 2 * VISIBLE).argmin(0)
    return lengths[1:][(lengths[1:] > 0) & (lengths[:-1] == 0)]


def find_bars(page: Page) -> Cuts:
    """Plain strips that run the whole length of a side, such as a title bar, a toolbar or a caption's strip."""
    return np.array([_past_bar(side) for side in from_each_side(page.pixels)])


def _past_bar(side: Side) -> int:
    along = np.linspace(0, side.shape[1] - 1, 96).astype(int)
    rows = side[: len(side) // 3, along].astype(np.int16)
    steps = _strongest(rows[4:] - rows[:-4])
    reaches_ends = (steps[:, [0, -1]] > np.maximum(0.7 * steps[:, [1, -2]], 5)).all(1)
    ends = np.flatnonzero((steps > 5).mean(1) > 0.85)
    if not len(ends):
        return 0
    colours = np.median(rows[: ends[-1] + 1], axis=1).astype(np.int16)
    plain_share = (_strongest(rows[: len(colours)] - colours[:, None]) <= VISIBLE).mean(1)
    for row in ends[plain_share[ends] > 0.9][::-1]:
        if row < _THINNEST_BAR or plain_share[:row].mean() < 0.7 or not (depth := _past_edge(side, row + 1)):
            continue
        # A line across a drawing has the same paper on both sides, and a solid part of it is in the drawing's ink.
        colour = np.median(colours[:row], axis=0)
        is_used = _strongest(side[depth + 1 :: 4, along] - colour) <= 4
        is_lettered = plain_share[3 : row - 3].min() < 0.93
        is_whole = reaches_ends[row] or (is_lettered and (steps[row, [0, -1]] > 5).all())
        if is_whole and is_used[0].mean() < 0.5 and (is_lettered or is_used.mean() < 0.002):
            return depth
    return 0


def _strongest(differences: Real[np.ndarray, "depth along 3"]) -> Real[np.ndarray, "depth along"]:
    """The largest in any channel. NumPy's `max` is slow along so short an axis."""
    return functools.reduce(np.maximum, np.moveaxis(abs(differences), 2, 0))
