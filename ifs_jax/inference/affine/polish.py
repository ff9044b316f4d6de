"""Gauss-Newton on a whole system: its points are drawn to the nearest ink, and the ink draws the nearest of them.

The points are a collage of the figure or, at the end, the attractor itself. Each was made by one map from an earlier
point, so the chain rule along that ancestry says how it moves with every coefficient.
"""

from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np
from jaxtyping import Float, Int

from ifs_jax.inference.affine.figure import Figure
from ifs_jax.inference.affine.nearest import Nearest, lengths
from ifs_jax.inference.affine.pool import is_plausible
from ifs_jax.systems import attractor
from ifs_jax.systems.attractor import Matrices, Points, moved

_MOST_PULLS = 2500
_NO_PARENT = -1


class Fit(NamedTuple):
    matrices: Matrices
    # About the square of the distance in pixels by which the two miss each other, counted less when it is large.
    misfit: float


class _Cloud(NamedTuple):
    points: Points
    makers: Int[np.ndarray, " point"]
    parents: Int[np.ndarray, " point"]
    # The points before this one are only ancestors.
    first: int
    # How far a place on the attractor may be from the nearest of the points.
    gap: float


def is_sound(matrices: Matrices) -> bool:
    return bool(len(matrices) and is_plausible(matrices).all() and attractor.contraction(matrices) < 0.9995)


def as_collage(figure: Figure, matrices: Matrices, steps: int, sources: Points | None = None) -> Fit:
    """Fits the maps' images of `sources`, by default the figure. That works even while some maps are missing."""
    ancestors = figure.sources if sources is None else sources
    count, indices = len(ancestors), np.arange(len(matrices))
    makers = np.repeat([0, *indices], count).astype(np.int32)
    parents = np.concatenate([np.full(count, _NO_PARENT), np.tile(np.arange(count), len(indices))]).astype(np.int32)

    def cloud(matrices: Matrices) -> _Cloud | None:
        if sources is None and not is_plausible(matrices).all():
            return None
        points = np.concatenate([ancestors, *moved(matrices, ancestors)])
        return _Cloud(points, makers, parents, count, 1.2 * figure.unit + figure.grain / 2)

    return _fitted(figure, matrices, cloud, steps)


def as_attractor(figure: Figure, matrices: Matrices, steps: int, cell: float = 1.0) -> Fit:
    """Fits the attractor, drawn with a point to each `cell` pixels. A collage hides the errors of slow maps."""

    def cloud(matrices: Matrices) -> _Cloud | None:
        if not is_sound(matrices):
            return None
        return _Cloud(*attractor.even_points(matrices, int(figure.extent / cell) + 1), 0, 0.6 * cell)

    return _fitted(figure, matrices, cloud, steps)


def _fitted(figure: Figure, matrices: Matrices, cloud_of: Callable[[Matrices], _Cloud | None], steps: int) -> Fit:
    best, damping, stalls = Fit(matrices, np.inf), 1e-3, 0
    for step in range(steps + 1):
        cloud = cloud_of(matrices)
        misfit, pulls = _pulls(figure, cloud) if cloud else (np.inf, None)
        stalls = 0 if misfit < 0.98 * best.misfit else stalls + 1
        if cloud and pulls and misfit < best.misfit:
            best, damping = Fit(matrices, misfit), damping / 3
            chosen, offsets, weights = pulls
            distances = lengths(offsets)
            rows = _slopes(matrices, cloud.points, cloud.makers, cloud.parents, chosen, offsets / distances[:, None])
            curvature, gradient = rows.T * weights @ rows, rows.T @ (weights * distances)
        else:
            damping = 10 * damping + 0.01
        if step == steps or stalls == 3 or best.misfit in (0, np.inf):
            break
        # Damping is by how far each map's image of the figure moves.
        homogeneous = np.column_stack([figure.landmarks, np.ones(len(figure.landmarks))])
        metric = np.kron(np.eye(2 * len(matrices)), homogeneous.T @ homogeneous / len(homogeneous) + 1e-6 * np.eye(3))
        change = np.linalg.solve(curvature + (damping + 1e-4) * weights.sum() / len(matrices) * metric, gradient)
        matrices = best.matrices.copy()
        matrices[:, :2] += change.reshape(-1, 2, 3)
    return best


def _pulls(
    figure: Figure, cloud: _Cloud
) -> tuple[float, tuple[Int[np.ndarray, " pull"], Points, Float[np.ndarray, " pull"]]]:
    """The misfit, and for the pairs that are apart: the cloud's point, where it should go, and the pull's weight."""
    own = cloud.points[cloud.first :]
    sample = np.arange(0, len(own), len(own) // 20_000 + 1)
    targets = figure.points[:: len(figure.points) // 20_000 + 1]
    nearest = Nearest(own, figure.shape).indices(targets)
    sides = (
        # A sparse cloud has gaps where the attractor has none.
        (sample, figure.nearest.offsets(own[sample]), 0.45, 1 / (1 + figure.grain) ** 2),
        (nearest, targets - own[nearest], cloud.gap, 1.0),
    )
    misfit, pulls = 0.0, []
    for chosen, offsets, slack, trust in sides:
        distances = lengths(offsets)
        apart = np.flatnonzero(distances > slack)
        excess = distances[apart] - slack
        misfit += trust * float(np.log1p(excess**2).sum()) / len(chosen)
        stride = len(apart) // _MOST_PULLS + 1
        # Far pairs are mostly false, and how far is far shrinks as the fit improves.
        reach = max(1.5 * float(np.median(excess)), 1.0) if len(apart) else 1.0
        apart, excess = apart[::stride], excess[::stride]
        weights = trust * stride / len(chosen) / (1 + (excess / reach) ** 2)
        pulls.append((cloud.first + chosen[apart], offsets[apart] * (excess / distances[apart])[:, None], weights))
    chosen, offsets, weights = map(np.concatenate, zip(*pulls, strict=True))
    return misfit, (chosen, offsets, weights)


@numba.njit(cache=True, nogil=True)
def _slopes(
    matrices: Matrices,
    points: Points,
    makers: Int[np.ndarray, " point"],
    parents: Int[np.ndarray, " point"],
    chosen: Int[np.ndarray, " pull"],
    directions: Float[np.ndarray, "pull 2"],
) -> Float[np.ndarray, "pull coefficient"]:
    """How far each chosen point moves in its direction for a change in each coefficient."""
    slopes = np.zeros((len(chosen), 6 * len(matrices)))
    for pull, point in enumerate(chosen):
        right, down = directions[pull]
        while parents[point] != _NO_PARENT and abs(right) + abs(down) > 0.02:
            maker, point = makers[point], parents[point]
            for column, value in enumerate((points[point, 0], points[point, 1], 1.0)):
                slopes[pull, 6 * maker + column] += right * value
                slopes[pull, 6 * maker + 3 + column] += down * value
            matrix = matrices[maker]
            right, down = matrix[0, 0] * right + matrix[1, 0] * down, matrix[0, 1] * right + matrix[1, 1] * down
    return slopes
