"""The one escape-time loop, batched over systems and points, for any formula and on any JAX backend."""

import functools
import math
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Complex, Float

from ifs_jax.families.escape_time.arithmetic import Pair
from ifs_jax.families.escape_time.formulas import QUADRATIC, Formula
from ifs_jax.families.escape_time.plane import PAPER_OFFSET, PAPER_SIZE, frame_grid, kernel_rows

# A point that has escaped holds its count as a multiple of this. Any other point is kept below it.
_ESCAPED, _FAR = 2.0**70, 2.0**69
WIDE_VECTORS = {"xla_cpu_prefer_vector_width": 512}

# A kernel row is xu, xv, x0, yu, yv, y0, c, the formula's other parameters and the escape radius, with
# z0 = (xu*u + xv*v + x0) + i (yu*u + yv*v + y0).
Rows = Float[ArrayLike, "system column"]
Points = Float[np.ndarray | Array, "2 *system point"] | tuple[Float[np.ndarray, " point"], ...]
Values = Float[Array, "system point"]
States = Complex[Array, "system point"]
Alive = Bool[Array, "system point"]


class Iteration(Protocol):
    """What the loop needs of a formula: its step, and its rule for stopping."""

    @property
    def block(self) -> int:
        """Steps fused into one kernel. Fewer go through memory more often; more leave one long chain to wait on."""

    def step(self, z: Pair, c: Pair, others: Sequence[Pair], previous: Pair, xp: ModuleType) -> Pair: ...

    def gauge(self, z: Pair, others: Sequence[Pair]) -> tuple[Any, Any]: ...

    def uses(self, *names: str) -> bool: ...


def iterate(
    rows: Rows,
    points: Points,
    depth: ArrayLike,
    mandelbrot: bool,
    formula: Iteration,
    first: tuple[complex, ...] = (),
    note: Callable[..., tuple] | None = None,
    keep: bool = False,
) -> tuple[Values, Values, tuple[States, ...]]:
    """The counts, what the gauge keeps if asked for, and what `note(notes, z, alive, step)` has made of `first`.

    XLA works a fused block out again for each array that it gives. So a point's whole state is one complex number: its
    z until it escapes, and then its count and what is kept.
    """
    xu, xv, x0, yu, yv, y0, *parameters, radius = jnp.asarray(rows).T[..., None]
    u, v = points
    x, y = xu * u + xv * v + x0, yu * u + yv * v + y0
    own_c, *others = zip(parameters[::2], parameters[1::2], strict=True)
    c, remembers = (x, y) if mandelbrot else own_c, formula.uses("previous")

    def counts(z: States, done: Array) -> Values:
        return jnp.where(z.real >= _ESCAPED, z.real / _ESCAPED - 1, done)

    def step(z: Pair, shift: Any = 0.0, previous: Pair = (0.0, 0.0)) -> Pair:
        """In the parameter plane, c moves with the point."""
        return formula.step(z, (c[0] + shift, c[1]) if isinstance(shift, jax.Array) else c, others, previous, jnp)

    def advance(state: tuple) -> tuple:
        done, packed, before, notes = state
        z, count, kept, alive = (packed.real, packed.imag), counts(packed, done), packed.imag, packed.real < _ESCAPED
        previous = (before.real, before.imag)
        for number in range(formula.block):
            notes = note(notes, z, alive & (done + number < depth), step) if note else notes
            size, fresh = formula.gauge(z, others)
            kept = jnp.where(alive, fresh, kept) if keep else kept
            alive &= size < radius * radius
            count = jnp.where(alive, count + 1, count)
            z, previous = step(z, previous=previous), z
        x = jnp.where(alive, jnp.where(z[0] < _FAR, z[0], _FAR), (count + 1) * _ESCAPED)
        before = lax.complex(*jnp.broadcast_arrays(*previous, x)[:2]) if remembers else before
        return done + formula.block, lax.complex(x, jnp.where(alive, z[1], kept)), before, notes

    z = lax.complex(jnp.minimum(x, _ESCAPED), y)
    notes = tuple(jnp.full_like(z if isinstance(value, complex) else x, value) for value in first)
    start = jnp.float32(0), z, jnp.zeros_like(z, shape=None if remembers else ()), notes
    done, z, _, notes = lax.while_loop(lambda state: state[0] < depth, advance, start)
    return counts(z, done), z.imag, notes


@functools.partial(jax.jit, static_argnames=("smooth", "mandelbrot", "formula"))
def escape_counts(
    rows: Rows,
    points: Points,
    depth: ArrayLike,
    smooth: bool = False,
    mandelbrot: bool = False,
    formula: Formula = QUADRATIC,
) -> Values:
    """How many of z0, z1, ... lie inside the radius before the first that does not, at most `depth`.

    `smooth` adds a fraction in [0, 1) to escaped points, which makes the count continuous for large radii.
    With `mandelbrot`, each point is its own c.
    """
    count, square, _ = iterate(rows, points, depth, mandelbrot, formula, keep=smooth)
    if smooth:
        bound = jnp.asarray(rows)[:, -1:] ** 2
        excess = jnp.log2(jnp.log(jnp.fmax(square, bound)) / jnp.log(bound)) / math.log2(formula.degree)
        count += jnp.clip(1 - excess, 0, 0.999)
    return jnp.minimum(count, depth)


@functools.partial(jax.jit, static_argnames=("mandelbrot", "formula"))
def orbit_ends(
    rows: Rows, points: Points, depth: ArrayLike, mandelbrot: bool = False, formula: Formula = QUADRATIC
) -> Float[Array, "end system point"]:
    """The count, the last z, the least |z| on the way, and how fast the last z moves as the point moves right."""

    def note(notes: tuple[States, Values, States], z: Pair, alive: Alive, step: Callable[..., Pair]) -> Any:
        last, nearest, slope = notes
        shift = [jnp.zeros_like(nearest)] * mandelbrot
        tangents = (slope.real, slope.imag), *map(jnp.ones_like, shift)
        _, (dx, dy) = jax.jvp(step, ((last.real, last.imag), *shift), tangents)
        # Before the first step there is no last z, and the derivative is 1.
        dx, dy = jnp.where(nearest == jnp.inf, 1, dx), jnp.where(nearest == jnp.inf, 0, dy)
        return (
            _where(alive, *z, last),
            jnp.where(alive, jnp.minimum(nearest, z[0] * z[0] + z[1] * z[1]), nearest),
            _where(alive, dx, dy, slope),
        )

    count, _, (last, nearest, slope) = iterate(rows, points, depth, mandelbrot, formula, (0j, jnp.inf, 0j), note)
    return jnp.stack(
        [jnp.minimum(count, depth), last.real, last.imag, jnp.sqrt(nearest), jnp.hypot(slope.real, slope.imag)]
    )


def julia_counts(
    c: ArrayLike, iterations: ArrayLike, zoom: ArrayLike, size: int = PAPER_SIZE
) -> Float[Array, "size size"]:
    """The counts of one Julia set in the paper's framing. All but `size` may be traced by `jax.jit` and `jax.vmap`."""
    rows = kernel_rows(c, zoom, PAPER_OFFSET / zoom, 0.0, 1.0, 2.0, xp=jnp)
    return escape_counts(rows, frame_grid(size, size).reshape(2, -1), iterations).reshape(size, size)


# The same loops with the processor's widest vectors. JAX takes such options only for an outermost call.
wide_escape_counts = jax.jit(
    escape_counts, static_argnames=("smooth", "mandelbrot", "formula"), compiler_options=WIDE_VECTORS
)
wide_orbit_ends = jax.jit(orbit_ends, static_argnames=("mandelbrot", "formula"), compiler_options=WIDE_VECTORS)


def _where(alive: Alive, x: Values, y: Values, old: States) -> States:
    return lax.complex(jnp.where(alive, x, old.real), jnp.where(alive, y, old.imag))
