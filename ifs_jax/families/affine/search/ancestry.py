"""Points that each come from an earlier one by one map. The chain rule along that line says how they move."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from ifs_jax.compiling import compiled
from ifs_jax.families.affine.attractor import Matrices, Points, even_points, moved
from ifs_jax.inference.gauss_newton import damped_step

_NO_PARENT = -1


class Cloud(NamedTuple):
    matrices: Matrices
    points: Points
    makers: Int[np.ndarray, " point"]
    parents: Int[np.ndarray, " point"]
    # The points before this one are only ancestors.
    first: int = 0

    @classmethod
    def of_attractor(cls, matrices: Matrices, cells: float) -> "Cloud":
        return cls(matrices, *even_points(matrices, int(cells) + 1, may_creep=True))

    @classmethod
    def of_collage(cls, matrices: Matrices, sources: Points) -> "Cloud":
        count, indices = len(sources), np.arange(len(matrices))
        makers = np.repeat([0, *indices], count).astype(np.int32)
        parents = np.concatenate([np.full(count, _NO_PARENT), np.tile(np.arange(count), len(indices))])
        return cls(
            matrices, np.concatenate([sources, *moved(matrices, sources)]), makers, parents.astype(np.int32), count
        )

    def slopes(self, chosen: Int[np.ndarray, " pull"], directions: Points) -> Float[np.ndarray, "pull coefficient"]:
        """How far each chosen point moves in its unit direction for a change in each coefficient."""
        return _slopes(self.matrices, self.points, self.makers, self.parents, chosen, directions)


def stepped(
    matrices: Matrices,
    curvature: Float[np.ndarray, "coefficient coefficient"],
    gradient: Float[np.ndarray, " coefficient"],
    damping: float,
    landmarks: Points,
) -> Matrices:
    """One step of Gauss-Newton, damped by how far each map's image of the landmarks moves."""
    homogeneous = np.column_stack([landmarks, np.ones(len(landmarks))])
    metric = np.kron(np.eye(2 * len(matrices)), homogeneous.T @ homogeneous / len(landmarks) + 1e-6 * np.eye(3))
    result = matrices.copy()
    result[:, :2] += damped_step(curvature, gradient, damping + 1e-12, metric).reshape(-1, 2, 3)
    return result


@compiled
def _slopes(
    matrices: Matrices,
    points: Points,
    makers: Int[np.ndarray, " point"],
    parents: Int[np.ndarray, " point"],
    chosen: Int[np.ndarray, " pull"],
    directions: Float[np.ndarray, "pull 2"],
) -> Float[np.ndarray, "pull coefficient"]:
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
