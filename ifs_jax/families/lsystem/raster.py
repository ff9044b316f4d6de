"""Anti-aliased strokes that cover each other instead of adding up.

Each cell holds 4 x 4 samples as the bits of one uint16, so crossing and retracing are an OR and coverage is a
population count. Positions are complex: column + i * row, with pixel (0, 0) spanning 0 to 1 on both axes.
"""

from typing import NamedTuple

import cv2
import numba
import numpy as np
from jaxtyping import Complex, Float, UInt, UInt8

from ifs_jax.compiling import fast

_SAMPLES = 4
# Bicubic (Keys, a = -0.5) weights for halving, as in the resize that made the paper's pictures.
_HALVING = np.array([-3, -9, 29, 111, 111, 29, -9, -3], np.float32) / 256
_RECENT_STROKES = 1 << 14
_GOLDEN = 0.6180339887

Cells = UInt[np.ndarray, "row column"]


class Pose(NamedTuple):
    """Where a figure lies in a picture: z is multiplied by `scale`, widened by `stretch`, and shifted by `origin`."""

    scale: complex
    origin: complex
    stretch: float = 1.0

    def apply(self, points: Complex[np.ndarray, "*point"]) -> Complex[np.ndarray, "*point"]:
        turned = points * self.scale
        return turned + turned.real * (self.stretch - 1) + self.origin

    def undo(self, place: complex) -> complex:
        """The point of the figure that lies at this place in the picture."""
        shift = place - self.origin
        return complex(shift.real / self.stretch, shift.imag) / self.scale

    def pinned(self, point: complex, place: complex) -> "Pose":
        """Shifted so that this point of the figure lies at that place."""
        turned = point * self.scale
        return Pose(self.scale, place - complex(turned.real * self.stretch, turned.imag), self.stretch)

    def magnified(self, factor: float) -> "Pose":
        return Pose(self.scale * factor, self.origin * factor, self.stretch)


def coverage(
    strokes: Complex[np.ndarray, "stroke 2"], pose: Pose, line_width: float, shape: tuple[int, ...], fine: bool = True
) -> Float[np.ndarray, "height width"]:
    """The inked share of each pixel.

    `fine` takes 8 x 8 samples a pixel and filters them bicubically; otherwise it is the mean of 4 x 4.
    """
    factor = 2 if fine else 1
    cells = np.zeros((shape[0] * factor, shape[1] * factor), np.uint16)
    scale, origin, stretch = pose.magnified(factor * _SAMPLES)
    _ink(strokes, complex(scale), complex(origin), float(stretch), float(line_width) * factor * _SAMPLES, cells)
    counts = np.bitwise_count(cells)
    if not fine:
        return counts * np.float32(1 / _SAMPLES**2)
    smoothed = cv2.sepFilter2D(counts, cv2.CV_32F, _HALVING / _SAMPLES**2, _HALVING, anchor=(3, 3))
    return np.clip(smoothed[::2, ::2], 0, 1)


def progress(
    strokes: Complex[np.ndarray, "stroke 2"], pose: Pose, line_width: float, shape: tuple[int, ...]
) -> UInt8[np.ndarray, "height width"]:
    """How far along the strokes, from 0 to 255, each pixel on or beside a line was last inked."""
    return labelled(strokes, stages(len(strokes)), pose, line_width, shape)


def stages(count: int) -> UInt8[np.ndarray, " stroke"]:
    """From 0 at the first stroke to 255 at the last."""
    return np.linspace(0, 255, count, dtype=np.uint8)


def labelled(
    strokes: Complex[np.ndarray, "stroke 2"],
    labels: UInt8[np.ndarray, " stroke"],
    pose: Pose,
    line_width: float,
    shape: tuple[int, ...],
) -> UInt8[np.ndarray, "height width"]:
    """The label of the last stroke on or beside each pixel."""
    plane = np.zeros(shape, np.uint8)
    # The wider pass reaches the blurred edges, and the second gives close lines their own pixels back.
    for width in (line_width + 4, max(line_width, 1)):
        _label(strokes, labels, complex(pose.scale), complex(pose.origin), float(pose.stretch), float(width), plane)
    return plane


@fast
def bounds(strokes: Complex[np.ndarray, "stroke 2"], scale: complex) -> tuple[complex, complex]:
    """The low and high corners of the box around `scale * strokes`."""
    left = top = 1e300
    right = bottom = -1e300
    for point in strokes.reshape(-1):
        z = point * scale
        left, right, top, bottom = min(left, z.real), max(right, z.real), min(top, z.imag), max(bottom, z.imag)
    return complex(left, top), complex(right, bottom)


@fast
def _ink(
    strokes: Complex[np.ndarray, "stroke 2"],
    scale: complex,
    origin: complex,
    stretch: float,
    width: float,
    cells: Cells,
) -> None:
    rows, columns = cells.shape[0] * _SAMPLES, cells.shape[1] * _SAMPLES
    # Many grammars retrace most of their strokes; remembering recent ones skips that work.
    recent = np.full(_RECENT_STROKES, -1, np.int64)
    for stroke in range(len(strokes)):
        start, end = (
            _posed(strokes[stroke, 0], scale, origin, stretch),
            _posed(strokes[stroke, 1], scale, origin, stretch),
        )
        if _is_off(start, end, width, rows):
            continue
        key = _point_key(start) + _point_key(end)
        slot = (key >> 24) & (_RECENT_STROKES - 1)
        if recent[slot] == key:
            continue
        recent[slot] = key
        _stroke(cells, start, end, width, rows, columns, -1)


@fast
def _label(
    strokes: Complex[np.ndarray, "stroke 2"],
    labels: UInt8[np.ndarray, " stroke"],
    scale: complex,
    origin: complex,
    stretch: float,
    width: float,
    plane: UInt8[np.ndarray, "height width"],
) -> None:
    rows, columns = plane.shape
    for stroke in range(len(strokes)):
        start, end = (
            _posed(strokes[stroke, 0], scale, origin, stretch),
            _posed(strokes[stroke, 1], scale, origin, stretch),
        )
        if not _is_off(start, end, width, rows):
            _stroke(plane, start, end, width, rows, columns, labels[stroke])


@numba.njit(inline="always")
def _posed(point: complex, scale: complex, origin: complex, stretch: float) -> complex:
    turned = point * scale
    return complex(turned.real * stretch, turned.imag) + origin


@numba.njit(inline="always")
def _is_off(start: complex, end: complex, width: float, rows: int) -> bool:
    return max(start.imag, end.imag) < -width - 1 or min(start.imag, end.imag) > rows + width + 1


@numba.njit(inline="always")
def _stroke(cells: Cells, start: complex, end: complex, width: float, rows: int, columns: int, label: int) -> None:
    step = end - start
    if abs(step.real) >= abs(step.imag):
        _line(cells, start.real, start.imag, end.real, end.imag, width, columns, rows, False, label)
    else:
        _line(cells, start.imag, start.real, end.imag, end.real, width, rows, columns, True, label)
    if width > 3:
        _disc(cells, start, width / 2, rows, columns, label)
        _disc(cells, end, width / 2, rows, columns, label)


@numba.njit(inline="always")
def _point_key(point: complex) -> int:
    key = int(point.real * 8 + 0.37) * 0x1F123BB5159A55E5 + int(point.imag * 8 + 0.37) * 0x2545F4914F6CDD1D
    return (key ^ (key >> 29)) * 0x3C79AC492BA7B653


@numba.njit(inline="always")
def _set(cells: Cells, row: int, column: int, label: int) -> None:
    """With a label, a cell is one sample and holds that."""
    if label < 0:
        cells[np.uint64(row >> 2), np.uint64(column >> 2)] |= np.uint16(1 << ((row & 3) * 4 + (column & 3)))
    else:
        cells[np.uint64(row), np.uint64(column)] = label


@numba.njit(inline="always")
def _line(
    cells: Cells,
    along: float,
    across: float,
    along_end: float,
    across_end: float,
    width: float,
    along_limit: int,
    across_limit: int,
    steep: bool,
    label: int,
) -> None:
    """Steps along the line's longer axis and inks a run of samples across it."""
    if along_end < along:
        along, across, along_end, across_end = along_end, across_end, along, across
    slope = (across_end - across) / max(along_end - along, 1e-12)
    run = width * np.sqrt(1 + slope * slope)
    base = across + slope * (0.5 - along) - run / 2
    for step in range(int(max(along + 0.5, 0.0)), int(min(along_end + 0.5, along_limit))):
        # Samples are staggered, so that level lines thinner than two samples keep their true weight.
        stagger = step * _GOLDEN
        low = base + slope * step + stagger - int(stagger)
        for sample in range(int(max(low, 0.0)), int(min(low + run, across_limit))):
            if steep:
                _set(cells, step, sample, label)
            else:
                _set(cells, sample, step, label)


@numba.njit(inline="always")
def _disc(cells: Cells, centre: complex, radius: float, rows: int, columns: int, label: int) -> None:
    for row in range(int(max(centre.imag - radius + 0.5, 0.0)), int(min(centre.imag + radius + 0.5, rows))):
        reach = np.sqrt(max(radius * radius - (row + 0.5 - centre.imag) ** 2, 0.0))
        for column in range(int(max(centre.real - reach + 0.5, 0.0)), int(min(centre.real + reach + 0.5, columns))):
            _set(cells, row, column, label)
