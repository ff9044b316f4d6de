"""Whether an answer is right, for pictures whose true system is known."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from benchmarks.reference_attractors import Points, as_xy, corner_and_extent, even_points
from ifs_jax.errors import InputError
from ifs_jax.families.affine.system import Affine
from ifs_jax.families.lsystem.system import LSystem

C_TOLERANCE = 0.005
# As a share of half the frame's height.
CENTRE_TOLERANCE = 0.1
# Two drawings are one shape when this share of each lies within this share of its diameter from the other.
SHAPE_SHARE, SHAPE_TOLERANCE = 0.97, 0.004
_REGULAR = 0.03
_PLANE_SYMMETRIES = {"z^3 + c": 2, "z^4 + c": 3, "tricorn": 3}
_CELLS = 700
_POSES_FITTED = 6
_FAR = 0.02
_GRAMMAR_FIELDS = ("axiom", "rules", "angle", "iterations", "draw", "move")


def is_right(system: dict[str, Any] | None, truth: dict[str, Any]) -> bool:
    """A Julia set needs its formula and c, a parameter plane its centre, and a figure its shape in any pose.

    An L-system and affine maps may stand for each other. Where the truth is affine, a pose includes stretch and shear.
    A cloud of dots never stands for solid pieces.
    """
    if system and system.get("points") and truth.get("look") == "polygons":
        return False
    if system and {system["family"], truth["family"]} <= {"lsystem", "affine"}:
        stretch = truth["family"] == "affine"
        try:
            return _same_shape(_cloud(system, stretch), _cloud(truth, stretch), stretch)
        except InputError:
            return False
    if system is None or (system["family"], system.get("formula")) != (truth["family"], truth.get("formula")):
        return False
    if truth["family"] == "newton":
        roots = np.array(system["roots"]) @ [1, 1j]
        middle_terms = np.poly((roots - roots.mean()) / roots.std())[1:-1]
        return len(roots) == truth["degree"] and abs(middle_terms).max() <= _REGULAR
    if truth["family"] == "julia":
        return apart(system["c"], truth["c"], truth.get("formula")) <= C_TOLERANCE
    if truth["family"] == "mandelbrot" and "centre" in truth:
        gap = apart(system["centre"], truth["centre"], truth.get("formula"))
        return gap * truth["zoom"] <= CENTRE_TOLERANCE
    return True


def apart(found: Sequence[float], true: Sequence[float], formula: str | None) -> float:
    """Points of a parameter plane count as one where a turn about 0 carries the plane onto itself."""
    turns = _PLANE_SYMMETRIES.get(formula or "", 1)
    return abs(complex(*found) * np.exp(2j * np.pi * np.arange(turns) / turns) - complex(*true)).min()


def whitened(points: Points) -> Points:
    """With no mean and unit covariance, so that affine images of one figure differ by a turn or a flip at most."""
    variances, axes = np.linalg.eigh(np.cov(as_xy(points).T, ddof=0))
    if variances[0] <= 1e-12 * variances[1]:
        raise InputError("draws a line or a point")
    return as_xy(points - points.mean()) @ axes / np.sqrt(variances) @ [1, 1j]


def _cloud(fields: dict[str, Any], stretch: bool) -> Points:
    """Evenly spread points on the drawing, about their mean and within 0.5 of it."""
    if fields["family"] == "affine":
        points = even_points(np.array(Affine(fields["maps"]).maps), _CELLS)
    else:
        points = _stroke_points(fields)
    points = whitened(points) if stretch else points - points.mean()
    if not points.any():
        raise InputError("draws a point")
    return points / (2 * abs(points).max())


def _stroke_points(fields: dict[str, Any]) -> Points:
    system = LSystem(**{name: fields[name] for name in _GRAMMAR_FIELDS if fields.get(name) is not None})
    if not len(strokes := system.strokes()):
        raise InputError("draws nothing")
    extent = max(np.ptp(strokes.real), np.ptp(strokes.imag))
    along = np.linspace(0, 1, int(1000 / extent) + 2)
    strokes = strokes[np.unique((strokes @ [1, np.pi]).round(4), return_index=True)[1]]
    points = (strokes @ [1 - along, along]).ravel()
    points -= corner_and_extent(points)[0]
    cells = (as_xy(points) * (_CELLS / extent)).astype(int) @ [_CELLS + 1, 1]
    return points[np.unique(cells, return_index=True)[1]]


def _same_shape(points: Points, target: Points, stretch: bool) -> bool:
    points = points * (target.std() / points.std())
    tree, order = _tree(target), np.random.default_rng(0).permutation(len(points))
    turns = np.exp(1j * np.radians(np.arange(0, 360, 0.5)))
    trials = np.stack([points[order[:100]], points[order[:100]].conj()])[:, None] * turns[:, None]
    # Far points are the slow ones to look up, and only need to count as far.
    gaps = np.minimum(tree.query(as_xy(trials), distance_upper_bound=_FAR)[0], _FAR).mean(-1)
    for mirror, turn in zip(*np.unravel_index(np.argsort(gaps, None)[:_POSES_FITTED], gaps.shape), strict=True):
        if gaps[mirror, turn] > 0.6 * _FAR:
            break
        moved = (points.conj() if mirror else points) * turns[turn]
        # A multiple of the conjugate is what an affine map has beyond a similarity.
        terms = np.column_stack([moved, np.ones_like(moved), *[moved.conj()] * stretch])
        some, weights = terms[order[:1500]], np.eye(terms.shape[1])[0]
        for _ in range(12):
            weights = np.linalg.lstsq(some, target[tree.query(as_xy(some @ weights))[1]])[0]
        moved = terms @ weights
        if _is_covered(moved, tree) and _is_covered(target, _tree(moved)):
            return True
    return False


def _is_covered(points: Points, tree: KDTree) -> bool:
    return bool(np.isfinite(tree.query(as_xy(points), distance_upper_bound=SHAPE_TOLERANCE)[0]).mean() >= SHAPE_SHARE)


def _tree(points: Points) -> KDTree:
    return KDTree(as_xy(points), balanced_tree=False)
