"""Guesses at single maps that take the whole figure onto a part of it."""

import cv2
import numpy as np
from jaxtyping import Float

from ifs_jax.families.affine.attractor import Matrices, Points
from ifs_jax.families.affine.search.nearest import lengths
from ifs_jax.families.affine.search.point_set import PointSet, moments

Linear = Float[np.ndarray, "map 2 2"]
Rng = np.random.Generator

_DIRECTIONS = 64
_PATCHES = 24


def orthogonal(turns: Float[np.ndarray, " map"], mirrors: Float[np.ndarray, " map"] | int = 1) -> Linear:
    """Rotations, after a reflection where `mirrors` is -1."""
    cos, sin = np.cos(turns), np.sin(turns)
    return np.stack([cos, -sin * mirrors, sin, cos * mirrors], -1).reshape(-1, 2, 2)


def any_orthogonal(count: int, rng: Rng) -> Linear:
    return orthogonal(rng.uniform(0, 2 * np.pi, count), rng.choice([-1, 1], count))


def pinned(linear: Linear, sources: Float[np.ndarray, "*map 2"], targets: Float[np.ndarray, "*map 2"]) -> Matrices:
    """The maps with these linear parts that take each source to its target."""
    matrices = np.tile(np.eye(3), (len(linear), 1, 1))
    matrices[:, :2, :2], matrices[:, :2, 2] = linear, targets - (linear @ sources[..., None])[..., 0]
    return matrices


def at_extremes(figure: PointSet, part: Points, count: int, rng: Rng, plain: bool = False) -> Matrices:
    """The farthest point of `part` in any direction is some map's image of one of the figure's farthest points.

    So a direction and a linear part settle the shift, which leaves four numbers to guess and not six. `plain`
    maps have the round scales and angles that people choose.
    """
    largest = min(1.6 * np.linalg.norm(moments(part)[1]) / np.linalg.norm(figure.spread), 0.96)
    scales = largest * rng.uniform(0.2, 1, count)
    flatness = np.exp(-abs(rng.normal(0, rng.choice([0.1, 0.3, 0.9], count))))
    axes = scales[:, None, None] * np.stack([np.ones(count), flatness], 1)[:, None]
    linear = any_orthogonal(count, rng) * axes @ orthogonal(rng.uniform(0, 2 * np.pi, count))
    # A stretched picture's maps are nearer to similarities once its stretch is undone.
    linear[: count // 3] = figure.spread @ linear[: count // 3] @ np.linalg.inv(figure.spread)
    if plain:
        scales = np.where(rng.random(count) < 0.7, 1 / rng.integers(2, 6, count), scales)
        turns = np.pi / 12 * rng.choice([0] * 6 + [3, 4, 6, 8, 12], count) * rng.choice([-1, 1], count)
        linear = scales[:, None, None] * orthogonal(turns, rng.choice([1, 1, 1, -1], count))

    directions = orthogonal(2 * np.pi / _DIRECTIONS * np.arange(_DIRECTIONS))[:, 0] * [1, -1]
    own, theirs = (corners[(directions @ corners.T).argmax(1)] for corners in map(_corners, (figure.edge, part)))
    chosen = rng.integers(_DIRECTIONS, size=count)
    x, y = (directions[chosen, None] @ linear)[:, 0].T
    before = np.round(np.arctan2(y, x) * _DIRECTIONS / (2 * np.pi)).astype(int)
    return pinned(linear, own[before], theirs[chosen])


def onto_patches(figure: PointSet, patches: list[Points], count: int, rng: Rng) -> Matrices:
    """Maps that give the figure the mean and covariance of a patch, however flat. Only a rotation is left to guess."""
    means, spreads = (np.array(values) for values in zip(*map(moments, patches), strict=True))
    chosen = rng.integers(len(patches), size=count)
    linear = spreads[chosen] @ any_orthogonal(count, rng) @ np.linalg.inv(figure.spread)
    return pinned(linear * rng.uniform(0.95, 1.2, (count, 1, 1)), figure.centre, means[chosen])


def onto_lines(figure: PointSet, patches: list[Points]) -> Matrices:
    """Maps that squash the figure onto a patch's longer axis, as onto a fern's stem. Its ends may be hidden."""
    own = np.linalg.eigh(figure.spread @ figure.spread.T)[1][:, 1]
    low, length = (figure.landmarks @ own).min(), np.ptp(figure.landmarks @ own) + 1
    linear, ends = [], []
    for patch in patches:
        centre, spread = moments(patch)
        axis = np.linalg.eigh(spread @ spread.T)[1][:, 1]
        reach = (patch - centre) @ axis
        span = np.ptp(reach) + 4 * figure.unit
        for before, after in ((0, 0), (0.4, 0), (0, 0.4), (1, 0), (0, 1)):
            linear.append(np.outer(axis, own) * span * (1 + before + after) / length)
            ends.append(centre + axis * (reach.min() - 2 * figure.unit - before * span))
    return pinned(np.array(linear), low * own, np.array(ends))


def patches_of(part: Points, unit: float, rng: Rng) -> list[Points]:
    """Pieces that may each be one map's image: the largest islands at several scales, halves, and neighbourhoods."""
    patches = [part]
    for cell in unit * np.array([5, 10, 20]):
        columns, rows = (part / cell).astype(int).T
        grid = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
        grid[rows, columns] = 1
        labels = cv2.connectedComponents(grid)[1][rows, columns]
        sizes = np.bincount(labels)
        patches += [part[labels == label] for label in np.argsort(-sizes)[:5] if sizes[label] > sizes.max() / 12]
    while len(patches) < _PATCHES:
        centres = part[rng.integers(len(part), size=rng.integers(2, 6))]
        for _ in range(4):
            owners = lengths(part[:, None] - centres).argmin(1)
            clusters = [part[owners == owner] for owner in np.unique(owners)]
            centres = np.array([cluster.mean(0) for cluster in clusters])
        patches += clusters
    return patches


def quotients(matrices: Matrices, count: int, rng: Rng) -> Matrices:
    """A small self-similarity is often a chain of two maps, and dividing it by one gives the other."""
    invertible = matrices[abs(np.linalg.det(matrices)) > 1e-3]
    if not len(invertible):
        return invertible
    chains, inverses = rng.choice(matrices, count), np.linalg.inv(rng.choice(invertible[:24], count))
    return np.concatenate([chains[::2] @ inverses[::2], inverses[1::2] @ chains[1::2]])


def _corners(points: Points) -> Points:
    return cv2.convexHull(points.astype(np.float32))[:, 0].astype(float)
