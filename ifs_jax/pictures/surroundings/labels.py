"""What lies beside the fractal on its own background: text, lettered bars, colour bars and tick labels."""

from collections.abc import Iterator

import numpy as np
from jaxtyping import Int

from ifs_jax.pictures.surroundings.page import INWARD, VISIBLE, Chosen, Components, Cuts, Page, bounds, window, within
from ifs_jax.pictures.surroundings.panels import find_panel
from ifs_jax.pictures.surroundings.text import text_lines


def find_labels(page: Page) -> Cuts:
    """Cuts off the labels that lie clear of everything else. Any mark not recognised as one stays in."""
    marks, cuts = page.marks, np.zeros(4, int)
    labels = [*(line.members for line in text_lines(page)), *_colour_bars(page), *_lettered_bars(page)]
    labels += _tick_labels(marks, labels)
    is_label = np.any(labels, axis=0)
    if not labels or is_label.all():
        return cuts
    figure = bounds(marks.boxes[~is_label])
    rooms = abs(figure - page.box)
    for members in labels:
        gaps = (figure - np.roll(bounds(marks.boxes[members]), 2)) * INWARD
        side = int(gaps.argmax())
        if gaps[side] >= 2:
            # Close to the label, since an image's outer bands may be too faint to count as marks.
            cuts[side] = max(cuts[side], rooms[side] - gaps[side] + min(gaps[side] // 2, 8))
    return cuts


def find_caption(page: Page) -> Cuts:
    """Cuts off text that lies above or below on another colour than the page's."""
    for side, row in ((1, page.pixels[0]), (3, page.pixels[-1])):
        colour = np.median(row, axis=0)
        if abs(colour - page.colour).max() > 4 and np.mean(abs(row - colour) <= VISIBLE) > 0.95:
            recoloured = Page(page.pixels, colour)
            if depth := find_labels(recoloured)[side]:
                panel = find_panel(recoloured)
                return (np.arange(4) == side) * max(depth, panel.cuts[side] if panel else 0)
    return np.zeros(4, int)


def _colour_bars(page: Page) -> Iterator[Chosen]:
    """Each long, narrow ramp of colour, with the numbers along its outer side."""
    marks = page.marks
    lengths, breadths = marks.sizes.max(1), marks.sizes.min(1)
    for index in np.flatnonzero((lengths > 6 * breadths) & (breadths >= 5) & (lengths > min(marks.mask.shape) / 3)):
        box, across = marks.boxes[index], int(marks.sizes[index].argmin())
        ramp = np.median(page.pixels[window(box)], axis=1 - across)[3:-3]
        if len(ramp) < 16 or np.ptp(ramp, axis=0).max() < 60 or np.mean(abs(ramp[8:] - ramp[:-8]).max(1) > 1) < 0.5:
            continue
        for beyond in (marks.boxes[:, across] >= box[across], marks.boxes[:, across + 2] <= box[across + 2]):
            numbers = beyond & (np.arange(len(beyond)) != index)
            if numbers.sum() >= 3 and lengths[numbers].max() < lengths[index] / 3:
                corners = bounds(marks.boxes[numbers])
                extent = corners[2:] - corners[:2]
                if extent[across] < lengths[index] / 3 and extent[1 - across] > lengths[index] / 2:
                    yield beyond


def _lettered_bars(page: Page) -> Iterator[Chosen]:
    """Each wide, solid strip with text on it, such as a title bar or a status bar."""
    marks = page.marks
    widths, heights = marks.sizes.T
    is_strip = (widths > page.width / 2) & (widths > 5 * heights) & (heights >= 16)
    for box in marks.boxes[is_strip & (marks.areas > 0.6 * widths * heights)]:
        if text_lines(Page(page.pixels[window(box + 2 * INWARD)])):
            yield within(marks.boxes, box)


def _tick_labels(marks: Components, labels: list[Chosen]) -> list[Chosen]:
    """The numbers down the left and along the bottom of a plot without axis lines. It takes both to be sure."""
    is_large = marks.sizes.max(1) > max(marks.mask.shape) / 8
    is_figure = is_large & ~np.any(labels, axis=0)
    if not is_figure.any():
        return []
    left, _, _, bottom = bounds(marks.boxes[is_figure])
    column, row = _scale(marks, 0, left), _scale(marks, 1, bottom)
    return [] if column is None or row is None else [column, row]


def _scale(marks: Components, across: int, limit: int) -> Chosen | None:
    """A line of evenly spaced, unlike groups of small marks to the left of or below `limit`, and all outside it."""
    # Counted from the left or the bottom edge.
    height = marks.mask.shape[0]
    starts, ends = (height - marks.boxes[:, [3, 1]] if across else marks.boxes[:, [0, 2]]).T
    limit = min(height - limit if across else limit, marks.mask.shape[1 - across] // 2)
    for start, end in _spans(starts, ends, 3)[:4]:
        members = (starts >= start) & (ends <= end)
        if end > limit or end - start > 60:
            continue
        groups = _spans(marks.boxes[members, 1 - across], marks.boxes[members, 3 - across], 6)
        steps = np.diff(groups.mean(1))
        if len(groups) < 4 or np.ptp(groups) < marks.mask.shape[across] / 3:
            continue
        is_even = np.mean(abs(steps / np.median(steps) - 1) < 0.15) > 0.7
        if is_even and _are_digits(marks, members & (marks.sizes[:, 1] >= 5)):
            # The ticks themselves are just inside.
            return (ends <= end) | ((starts < end + 12) & (marks.sizes.max(1) <= 10) & (marks.sizes.min(1) <= 3))
    return None


def _are_digits(marks: Components, chosen: Chosen) -> bool:
    """Open shapes of one height and different weights, where a fractal's parts are copies of each other."""
    areas, sizes = marks.areas[chosen], marks.sizes[chosen]
    if len(areas) < 4:
        return False
    is_level = np.mean(abs(sizes[:, 1] - np.median(sizes[:, 1])) <= 1) > 0.6
    return bool(is_level and np.median(areas / sizes.prod(1)) < 0.8 and areas.std() > 0.04 * areas.mean())


def _spans(starts: Int[np.ndarray, " mark"], ends: Int[np.ndarray, " mark"], gap: int) -> Int[np.ndarray, "span 2"]:
    """Intervals in order, with those less than `gap` apart joined."""
    order = starts.argsort()
    starts, ends = starts[order], np.maximum.accumulate(ends[order])
    breaks = starts[1:] - ends[:-1] >= gap
    return np.stack([starts[np.r_[True, breaks]], ends[np.r_[breaks, True]]], axis=1)
