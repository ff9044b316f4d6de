"""Moves thousands of maps at once, each until its image of the figure lies on the figure.

An image could get there by shrinking to a point, so it is also inflated, by as much as it still misses.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from ifs_jax.families.affine.attractor import Matrices, Points
from ifs_jax.families.affine.search.nearest import Nearest
from ifs_jax.families.affine.search.point_set import SIDE, moments

# Each pixel's nearest point of the ink, with both coordinates packed in one number.
Field = Int[Array, " pixel"]

_SUBPIXELS = 32
_MOMENTUM = 0.5
_INFLATION, _FASTEST = 1.25, 20
# Points times maps in one call: what a CPU's cache holds, or enough to keep a GPU busy.
_CPU_BATCH, _GPU_BATCH = 2**15, 2**20


def field_of(nearest: Nearest) -> Field:
    columns, rows = (_SUBPIXELS * nearest.points).astype(np.int32).T
    packed = (rows << 16 | columns)[nearest.table]
    # One size for all pictures, so that a new one compiles nothing.
    return jnp.asarray(np.pad(packed, [(0, SIDE - side) for side in packed.shape], "edge").ravel())


def descend(
    starts: Matrices, sample: Points, field: Field, steps: int, slack: float
) -> tuple[Matrices, Float[np.ndarray, " map"]]:
    """The maps, and the mean squared distance of their images from the ink. They may miss it by about `slack`."""
    centre, spread = moments(sample)
    frame = np.block([[spread, centre[:, None]], [np.array([0, 0, 1])]])
    # For a sample with unit covariance, least squares needs no matrix to be solved.
    whitened = (np.column_stack([sample, np.ones(len(sample))]) @ np.linalg.inv(frame).T).astype(np.float32)
    batch = (_CPU_BATCH if jax.default_backend() == "cpu" else _GPU_BATCH) // len(sample)
    batches = np.resize((starts @ frame)[:, :2], (-(-len(starts) // batch), batch, 2, 3)).astype(np.float32)
    results = jax.device_get([_descend(maps.transpose(1, 2, 0), whitened, field, steps, slack) for maps in batches])
    ends = starts.copy()
    ends[:, :2] = np.concatenate([maps for maps, _ in results], 2).transpose(2, 0, 1)[: len(starts)] @ np.linalg.inv(
        frame
    )
    return ends, np.concatenate([errors for _, errors in results])[: len(starts)]


@jax.jit
def _descend(
    maps: Float[Array, "2 3 map"], sample: Float[Array, "point 3"], field: Field, steps: int, slack: float
) -> tuple[Float[Array, "2 3 map"], Float[Array, " map"]]:
    def step(_: int, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        maps, velocity, _errors = state
        x, y = (row[0, :, None] * sample[:, 0] + row[1, :, None] * sample[:, 1] + row[2, :, None] for row in maps)
        row, column = (jnp.clip(axis, 0, SIDE - 1).astype(jnp.int32) for axis in (y, x))
        packed = field.at[row * SIDE + column].get(mode="promise_in_bounds")
        right, down = (packed & 0xFFFF) / _SUBPIXELS - x, (packed >> 16) / _SUBPIXELS - y
        errors = (right * right + down * down).mean(1)
        pull = jnp.stack([(right @ sample).T, (down @ sample).T]) / len(sample)
        # The gradient of the logarithm of the image's area, softened for flat images.
        (a, b, _), (c, d, _) = maps
        area = a * d - b * c
        growth = jnp.array([[d, -c, 0 * a], [-b, a, 0 * a]]) * area / (area * area + (4 * slack) ** 4)
        velocity = (
            _MOMENTUM * velocity + pull + jnp.clip(_INFLATION / 2 * (errors + slack**2) * growth, -_FASTEST, _FASTEST)
        )
        return maps + velocity, velocity, errors

    ends, _, errors = jax.lax.fori_loop(0, steps, step, (maps, jnp.zeros_like(maps), jnp.zeros(maps.shape[-1])))
    return ends, errors
