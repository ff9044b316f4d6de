"""Whether a fitted L-system really draws the picture."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Bool

from ifs_jax.families.lsystem import raster
from ifs_jax.families.lsystem.search.fit import Fit
from ifs_jax.families.lsystem.search.line_drawing import LineDrawing
from ifs_jax.pictures.imaging import blur, detail_correlation
from ifs_jax.systems.fields import Plane

LEAST_DETAIL = 0.9
# Aliasing costs detail. Less will do where hairlines or long steps leave gaps in which stray ink would show.
_LEAST_DETAIL_WITH_GAPS, _HAIRLINE, _WIDE_GAP = 0.85, 1.2, 6
MOST_STRAY = 0.015
# As a share of the diameter. A picture may have this many pixels more, for a turtle drawn at its end.
_LONGEST_LIMB, _TURTLE_ICON = 0.015, 6
# The pale end of a gradient still shows where a line goes.
_FAINT_TRACE = 0.03
SMALLEST_DIAMETER = 96
# Two drawings are one figure when 98% of each lies within this share of its diameter from the other.
_SAME_FIGURE_DISTANCE, _SAME_FIGURE_SHARE = 0.0035, 0.98
_SAME_STRETCH = 0.015
# A rival is ruled out once it leaves this many times as much unexplained.
_CLEAR_LEAD = 1.3
_FLAWLESS = 0.005
_FEWEST_CORNERS, _FEWEST_CORNERS_IF_CLOSED = 9, 21
_MOST_PLAIN_STROKES = 30_000


class Comparison(NamedTuple):
    detail: float
    # The larger of two shares: of the picture's ink that is not redrawn, and of the redrawing where there is no ink.
    stray: float
    passes: bool


def compare(ink: LineDrawing, fit: Fit) -> Comparison:
    drawn = raster.coverage(fit.system.screen_strokes(), fit.pose, fit.line_width, ink.amounts.shape)
    marks = ink.marks(drawn * (ink.amounts.sum() / max(drawn.sum(), 1e-6)))
    drawn *= _shading(ink.amounts, drawn)
    # Programs differ by half a pixel in where they put the edges of a thick line.
    sigma = max(0.8, max(drawn.shape) / 500, min(fit.line_width / 2, 1.5))
    stray = max(_stray(ink.amounts, drawn, ink.inked), _stray(drawn, ink.amounts, marks))
    detail = detail_correlation(ink.amounts, drawn, sigma)
    has_gaps = fit.line_width <= _HAIRLINE or abs(fit.pose.scale) - fit.line_width >= _WIDE_GAP
    least_detail = _LEAST_DETAIL_WITH_GAPS if has_gaps else LEAST_DETAIL
    passes = detail >= least_detail and stray <= MOST_STRAY
    passes = passes and _blotched(ink, drawn, fit.line_width) <= MOST_STRAY
    return Comparison(detail, stray, passes and not _has_odd_limb(ink, marks, fit.line_width))


def _blotched(ink: LineDrawing, drawn: Plane, line_width: float) -> float:
    """The share of the ink that is far heavier than the redrawing. In a dense figure, added strokes show only so."""
    found, wanted = (blur(plane, max(line_width / 2, 1))[ink.inked] for plane in (ink.amounts, drawn))
    return float((found - wanted > np.percentile(wanted, 90) / 2).mean())


def _has_odd_limb(ink: LineDrawing, marks: Bool[np.ndarray, "height width"], line_width: float) -> bool:
    """Whether one drawing has a line that leads far away from the other. It may be a tiny share of the ink."""
    reach = max(_LONGEST_LIMB * ink.diameter, 4) + line_width
    # Ink that does not touch the figure is clutter, such as a label.
    _, pieces = cv2.connectedComponents(ink.inked.view(np.uint8))
    figure = ink.inked & np.isin(pieces, pieces[marks])
    pairs = ((marks, ink.inked | (ink.amounts > _FAINT_TRACE), reach), (figure, marks, reach + _TURTLE_ICON))
    return any(
        cv2.distanceTransform((~other).view(np.uint8), cv2.DIST_L2, 3)[one].max(initial=0) > most
        for one, other, most in pairs
    )


def _shading(amounts: Plane, drawn: Plane) -> Plane:
    """How strong the ink is from place to place. It varies too slowly and too little to explain a line away."""
    overall = float(amounts.sum() / max(drawn.sum(), 1e-6))
    found, wanted = (cv2.stackBlur(plane, (max(drawn.shape) // 24 * 2 + 1,) * 2) for plane in (amounts, drawn))
    return np.clip((found + 1e-4 * overall) / (np.maximum(wanted, 0) + 1e-4), overall / 6, overall * 3)


def _stray(first: Plane, second: Plane, marks: Bool[np.ndarray, "height width"]) -> float:
    """The share of the first's marks with less than half as much ink on or beside them in the second."""
    nearby = cv2.dilate(blur(second, 0.6), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    return float((blur(first, 0.6) > 2 * nearby)[marks].mean()) if marks.any() else 1.0


def shows_strokes(fit: Fit, diameter: float) -> bool:
    """False for a figure too small to judge, or whose thick lines hide its steps: many grammars would draw it."""
    is_thin = fit.line_width / 2 < _SAME_FIGURE_DISTANCE * diameter
    # Narrow gaps are enough where the picture is clean enough to fit almost perfectly.
    least_step = (1.2 if fit.misfit < _FLAWLESS else 2) * fit.line_width
    return diameter >= SMALLEST_DIAMETER and (is_thin or abs(fit.pose.scale) > least_step)


def is_plain_shape(fit: Fit) -> bool:
    """A letter, a polygon, a star or a table. A grammar can draw these, but they have many other makers."""
    strokes = fit.system.strokes()
    if len(strokes) > _MOST_PLAIN_STROKES:
        return False
    rays = np.concatenate([strokes, strokes[:, ::-1]]) / (strokes[0, 1] - strokes[0, 0])
    starts, ends = rays[np.unique((rays @ [1, np.pi]).round(4), return_index=True)[1]].T
    points, which, counts = np.unique(starts.round(4), return_inverse=True, return_counts=True)
    pulls = np.hypot(np.bincount(which, (ends - starts).real), np.bincount(which, (ends - starts).imag))
    corners = points[(counts != 2) | (pulls > 0.01)]
    if len(corners) < (_FEWEST_CORNERS if (counts == 1).any() else _FEWEST_CORNERS_IF_CLOSED):
        return True
    columns, rows = np.unique(corners.real), np.unique(corners.imag)
    is_table = abs(len(columns) * np.ptp(rows) + len(rows) * np.ptp(columns) - len(starts) / 2) < 0.01
    return bool(
        is_table or len(cv2.convexHull(corners.astype(np.complex64).view(np.float32).reshape(-1, 2))) == len(corners)
    )


def is_ambiguous(ink: LineDrawing, best: Fit, others: Iterable[Fit]) -> bool:
    """Whether a different figure fits about as well, as happens when thick lines or few pixels hide the strokes."""
    rivals = (other for other in others if other.misfit < _CLEAR_LEAD * best.misfit)
    return not all(same_figure(ink, best, rival) for rival in rivals)


def same_figure(ink: LineDrawing, first: Fit, second: Fit) -> bool:
    if first.is_stretched and abs(math.log(first.pose.stretch / second.pose.stretch)) > _SAME_STRETCH:
        return False
    factor = 1200 / max(ink.amounts.shape)
    shape = tuple(round(side * factor) for side in ink.amounts.shape)
    lines = [
        raster.coverage(fit.system.screen_strokes(), fit.pose.magnified(factor), 0.3, shape, fine=False) > 0
        for fit in (first, second)
    ]
    reach = _SAME_FIGURE_DISTANCE * 1000
    near = [cv2.distanceTransform((~line).astype(np.uint8), cv2.DIST_L2, 5) <= reach for line in lines]
    return all(
        line.any() and close[line].mean() >= _SAME_FIGURE_SHARE for line, close in zip(lines, near[::-1], strict=True)
    )
