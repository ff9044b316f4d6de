"""Fits a whole system from afar: its points are drawn to the nearest ink, and the ink draws the nearest of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from ifs_jax.families.affine.attractor import Matrices, Points, contraction
from ifs_jax.families.affine.search.ancestry import Cloud, stepped
from ifs_jax.families.affine.search.nearest import Nearest, lengths
from ifs_jax.families.affine.search.point_set import PointSet
from ifs_jax.families.affine.search.pool import is_plausible

_MOST_SAMPLES, _MOST_PULLS = 15_000, 2000
_MOST_POINTS = 40_000


class MapFit(NamedTuple):
    matrices: Matrices
    # About the square of the distance in pixels by which the two miss each other, counted less when it is large.
    misfit: float


class _Pulls(NamedTuple):
    misfit: float
    # For each pair that is apart: the cloud's point, how it should move, and how much that matters.
    chosen: Int[np.ndarray, " pull"]
    offsets: Float[np.ndarray, "pull 2"]
    weights: Float[np.ndarray, " pull"]


def is_sound(matrices: Matrices) -> bool:
    return bool(len(matrices) and is_plausible(matrices).all() and contraction(matrices) < 1)


def as_collage(figure: PointSet, matrices: Matrices, steps: int, sources: Points | None = None) -> MapFit:
    """Fits the maps' images of `sources`, by default the figure. That works even while some maps are missing."""

    def cloud(matrices: Matrices) -> Cloud | None:
        if sources is not None:
            return Cloud.of_collage(matrices, sources)
        return Cloud.of_collage(matrices, figure.sources) if is_plausible(matrices).all() else None

    return _fitted(figure, matrices, cloud, 1.6 * figure.unit + figure.grain / 4, steps)


def as_attractor(figure: PointSet, matrices: Matrices, steps: int) -> MapFit:
    """Fits the attractor itself, since a collage hides the errors of maps that contract little."""

    cell = max((len(figure.filled) / _MOST_POINTS) ** 0.5, 1)

    def cloud(matrices: Matrices) -> Cloud | None:
        return Cloud.of_attractor(matrices, figure.extent / cell) if is_sound(matrices) else None

    return _fitted(figure, matrices, cloud, 1.2 * cell, steps)


def _fitted(
    figure: PointSet, matrices: Matrices, cloud_of: Callable[[Matrices], Cloud | None], gap: float, steps: int
) -> MapFit:
    """`gap` is how far a place on the attractor may be from the nearest point of the cloud."""
    best, damping, stride, stalls = MapFit(matrices, np.inf), 1e-3, 1.3, 0
    for step in range(steps + 1):
        cloud = cloud_of(matrices)
        pulls = _pulls(figure, cloud, gap) if cloud else None
        stalls = 0 if pulls and pulls.misfit < 0.98 * best.misfit else stalls + 1
        if cloud and pulls and pulls.misfit < best.misfit:
            # Nearest points understate how far there is to go, so strides lengthen while they succeed.
            best, damping, stride = MapFit(matrices, pulls.misfit), damping / 3, min(1.4 * stride, 4)
            distances = lengths(pulls.offsets)
            rows = cloud.slopes(pulls.chosen, pulls.offsets / distances[:, None])
            curvature, gradient = rows.T * pulls.weights @ rows, rows.T @ (pulls.weights * distances)
            weight = pulls.weights.sum() / len(matrices)
        else:
            damping, stride = 10 * damping + 0.003, 1.0
        if step == steps or stalls == 3 or best.misfit in (0, np.inf):
            break
        matrices = stepped(best.matrices, curvature, stride * gradient, (damping + 1e-4) * weight, figure.landmarks)
    return best


def _pulls(figure: PointSet, cloud: Cloud, gap: float) -> _Pulls:
    own = cloud.points[cloud.first :]
    sample = np.arange(0, len(own), len(own) // _MOST_SAMPLES + 1)
    targets = figure.points[:: len(figure.points) // _MOST_SAMPLES + 1]
    nearest = Nearest(own, figure.shape).indices(targets)
    sides = (
        # A sparse cloud has gaps where the attractor has none.
        (sample, figure.nearest.offsets(own[sample]), 0.8, 1 / (1 + figure.grain)),
        (nearest, targets - own[nearest], gap, 1.0),
    )
    misfit, pulls = 0.0, []
    for chosen, offsets, slack, trust in sides:
        distances = lengths(offsets)
        apart = np.flatnonzero(distances > slack)
        misfit += trust * float(np.log1p((distances[apart] - slack) ** 2).sum()) / len(chosen)
        skip = len(apart) // _MOST_PULLS + 1
        apart = apart[::skip]
        excess = distances[apart] - slack
        # Far pairs are often false, but ink that nothing is near has no other way to be heard.
        weights = trust * skip / len(chosen) / (1 + excess) / (1 + excess / 10)
        pulls.append((cloud.first + chosen[apart], offsets[apart] * (excess / distances[apart])[:, None], weights))
    return _Pulls(misfit, *map(np.concatenate, zip(*pulls, strict=True)))
