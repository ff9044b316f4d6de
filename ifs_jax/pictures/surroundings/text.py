"""Lines of text, told apart from the detached parts of a fractal."""

from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import UInt8

from ifs_jax.pictures.imaging import correlation
from ifs_jax.pictures.surroundings.page import INWARD, Boxes, Chosen, Components, Corners, Page, bounds, window, within

_SMALLEST_TEXT = 6
# More marks of a letter's size than this are a dust or a texture.
_MOST_LETTERS = 4000


class Row(NamedTuple):
    box: Corners
    members: Chosen


def text_lines(page: Page) -> list[Row]:
    """The level lines of text that lie on bare page."""
    marks, boxes = page.marks, _rows_of_marks(page.marks)
    counts = np.array([_letter_count(page.amounts[window(box)]) for box in boxes], int)
    # Among the many clusters of a dust, one may pass for a short word by chance.
    is_read = counts >= 4 + np.clip((np.sum(counts == 0) - np.sum(counts > 0)) // 2, 0, 5)
    if not is_read.any():
        return []
    for _ in range(3):
        is_read = is_read | [any(_continues(box, line) for line in boxes[is_read]) for box in boxes]
    lines = [_with_punctuation(marks, box) for box in boxes[is_read]]
    is_text = np.any([line.members for line in lines], axis=0)
    return [line for line in lines if _stands_clear(marks, line.box, is_text)]


def _rows_of_marks(marks: Components) -> Boxes:
    """Boxes around marks of a letter's size that follow each other from left to right."""
    tallest = max(36, min(marks.mask.shape) // 7)
    boxes = marks.boxes[(marks.sizes[:, 1] >= 4) & (marks.sizes[:, 1] <= tallest)]
    if not 0 < len(boxes) <= _MOST_LETTERS:
        return boxes[:0]
    joined = np.zeros(marks.mask.shape, np.uint8)
    for left, top, right, bottom in boxes.tolist():
        size = bottom - top
        joined[top + size // 3 : bottom - size // 3, max(left - 3 * size // 2, 0) : right + 3 * size // 2] = 1
    rows = cv2.connectedComponents(joined)[1][(boxes[:, 1] + boxes[:, 3]) // 2, boxes[:, 0]]
    found = np.array([bounds(boxes[rows == row]) for row in np.unique(rows)])
    heights = found[:, 3] - found[:, 1]
    return found[(heights >= _SMALLEST_TEXT) & (heights <= tallest)]


def _letter_count(amounts: UInt8[np.ndarray, "height width"]) -> int:
    """How many tall, closely set strokes share one baseline in no regular order; 0 for anything unlike text."""
    height, width = amounts.shape
    if width < 2.5 * height:
        return 0
    ink = amounts > 0.45 * amounts.max()
    strokes = (ink[:, 1:] & ~ink[:, :-1]).sum(1).max()
    if not 0.08 < ink.mean() < 0.65 or strokes < 5 or not 0.6 < strokes * height / width < 6:
        return 0
    glyphs = Components(ink)
    is_tall = glyphs.sizes[:, 1] >= 0.4 * height
    if is_tall.sum() < 4 or glyphs.areas[is_tall].sum() < 0.65 * ink.sum():
        return 0
    lefts, rights = np.sort(glyphs.boxes[is_tall][:, [0, 2]], axis=0).T
    if np.median(lefts[1:] - rights[:-1]) > 0.6 * height:
        return 0
    feet = glyphs.boxes[is_tall, 3]
    on_baseline = np.sum(abs(feet[:, None] - feet) <= max(1, height // 16), axis=1).max()
    # Letters are strokes, where the specks of a dust are solid.
    thickness = 2 * cv2.distanceTransform(np.pad(ink, 1).view(np.uint8), cv2.DIST_L2, 3).max() - 1
    is_text = on_baseline >= 0.65 * len(feet) and thickness < 0.4 * height + 1 and not _is_regular(amounts)
    return int(on_baseline) if is_text else 0


def _is_regular(amounts: UInt8[np.ndarray, "height width"]) -> bool:
    """Symmetric or repeating, as a row of a fractal's islands is and words are not."""
    height, width = amounts.shape
    pattern = amounts - amounts.mean(1, keepdims=True, dtype=np.float32)
    if max(correlation(pattern, flipped) for flipped in (pattern[:, ::-1], pattern[::-1], pattern[::-1, ::-1])) > 0.75:
        return True
    power = abs(np.fft.rfft(pattern, 2 * width)) ** 2
    echoes = np.fft.irfft(power.sum(0))[:width] / (width - np.arange(width))
    return bool(echoes[height // 2 : 2 * width // 3].max() > 0.7 * echoes[0])


def _continues(box: Corners, line: Corners) -> bool:
    """Whether a row too short or too blurred to read is the next word or the next line."""
    height = line[3] - line[1]
    across, down = np.maximum(box[:2] - line[2:], line[:2] - box[2:])
    is_next_word = down < -0.4 * height and across < 4 * height
    is_aligned = min(abs(box[0] - line[0]), abs(box[0] + box[2] - line[0] - line[2]) / 2) < 0.5 * height
    is_next_line = down < 1.2 * height and is_aligned and box[2] - box[0] > 1.5 * height
    return bool(0.45 < (box[3] - box[1]) / height < 1.6 and (is_next_word or is_next_line))


def _with_punctuation(marks: Components, letters: Corners) -> Row:
    members = within(marks.boxes, letters - INWARD * np.tile([2.5, 0.35], 2) * (letters[3] - letters[1]))
    return Row(bounds(marks.boxes[members]), members)


def _stands_clear(marks: Components, box: Corners, is_text: Chosen) -> bool:
    """Whether nothing but other text comes near."""
    labels = marks.labels[window(box - INWARD * max(2, (box[3] - box[1]) // 3))]
    return bool(np.sum(~is_text[labels[labels > 0].astype(int) - 1]) < 6)
