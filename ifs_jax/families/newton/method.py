"""Newton's method as a step and a stopping rule for the escape-time loop. A row's other parameters are the roots."""

import functools
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Complex, Float, Int

from ifs_jax.families.escape_time.arithmetic import Pair, reciprocal
from ifs_jax.families.escape_time.escape import WIDE_VECTORS, Points, Rows, iterate

# A root this far away changes nothing, and pads rows to one length.
NOWHERE = 1e9 + 0j
MOST_ROOTS = 32
_TINY = 1e-30
# Single precision cannot tell distances below this well.
_FINEST_SINGLE = 1e-5


class _Method:
    block = 1

    def step(self, z: Pair, c: Pair, others: Sequence[Pair], previous: Pair, xp: ModuleType) -> Pair:
        """f' / f is the sum of 1 / (z - root), which cannot overflow as the polynomial can."""
        terms = [reciprocal((z[0] - x, z[1] - y), xp) for x, y in others]
        x, y = reciprocal((sum(term[0] for term in terms), sum(term[1] for term in terms)), xp)
        return z[0] - x, z[1] - y

    def gauge(self, z: Pair, others: Sequence[Pair]) -> tuple[Any, Any]:
        """What is kept is the square of the distance to the nearest root, with that root's number in its last bits."""
        squares = (_bits((z[0] - x) ** 2 + (z[1] - y) ** 2 + _TINY) for x, y in others)
        least = functools.reduce(jnp.minimum, (square & -MOST_ROOTS | number for number, square in enumerate(squares)))
        return 1 / least.view(z[0].dtype), least.view(z[0].dtype)

    def uses(self, *names: str) -> bool:
        return False


@functools.partial(jax.jit, compiler_options=WIDE_VECTORS)
def basins(rows: Rows, points: Points, depth: ArrayLike) -> Float[Array, "2 system point"]:
    """The steps to come within the tolerance of a root, with a fraction that makes them smooth, and its number."""
    steps, kept, _ = iterate(rows, points, depth, False, _Method(), keep=True)
    # Near a root, each step doubles the number of right digits.
    excess = jnp.log2(jnp.log(kept) / (-2 * jnp.log(jnp.asarray(rows)[:, -1:])))
    number = (_bits(kept) & MOST_ROOTS - 1).astype(steps.dtype)
    return jnp.stack([jnp.minimum(steps + jnp.fmin(jnp.fmax(1 - excess, 0), 0.999), depth), number])


def newton_rows(
    views: Float[np.ndarray, "system 6"],
    roots: Complex[np.ndarray, "system root"],
    tolerances: Float[np.ndarray, " system"],
) -> Float[np.ndarray, "system column"]:
    """They keep the precision of the views, unless a tolerance needs more."""
    precision = np.dtype(float) if tolerances.min() < _FINEST_SINGLE else views.dtype
    pairs = np.ascontiguousarray(roots, complex).view(float)
    return np.column_stack([views, np.zeros((len(views), 2)), pairs, 1 / tolerances]).astype(precision)


def _bits(values: Float[Array, "system point"]) -> Int[Array, "system point"]:
    return values.view(f"i{values.dtype.itemsize}")
