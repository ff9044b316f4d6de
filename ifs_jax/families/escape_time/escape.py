"""The escape-time loop for z -> z^2 + c, batched over systems and points, on any JAX backend."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Complex, Float

from ifs_jax.families.escape_time.plane import PAPER_OFFSET, PAPER_SIZE, frame_grid, kernel_rows

# Steps fused into one kernel. Fewer go through memory more often; more leave the processor waiting on one long chain.
_BLOCK = 4
# A point that has escaped holds its count as a multiple of this, which no orbit reaches within the radius.
_ESCAPED = 2.0**70
_WIDE_VECTORS = {"xla_cpu_prefer_vector_width": 512}

# A kernel row is xu, xv, x0, yu, yv, y0, c and the escape radius, with z0 = (xu*u + xv*v + x0) + i (yu*u + yv*v + y0).
Rows = Float[ArrayLike, "system 9"]
Points = Float[np.ndarray | Array, "2 point"] | tuple[Float[np.ndarray, " point"], ...]
Values = Float[Array, "system point"]
States = Complex[Array, "system point"]
Alive = Bool[Array, "system point"]


def _iterate(
    rows: Rows,
    points: Points,
    depth: ArrayLike,
    mandelbrot: bool,
    first: tuple[complex, ...] = (),
    note: Callable[..., tuple] | None = None,
    keep_square: bool = False,
) -> tuple[Values, Values, tuple[States, ...]]:
    """The counts, |z|^2 on escape if asked for, and what `note(notes, x, y, alive)` has kept, starting from `first`.

    XLA works a fused block out again for each array that it gives. So a point's whole state is one complex number: its
    z until it escapes, and then its count and |z|^2.
    """
    xu, xv, x0, yu, yv, y0, c_real, c_imag, radius = jnp.asarray(rows).T[..., None]
    u, v = points
    x, y = xu * u + xv * v + x0, yu * u + yv * v + y0
    if mandelbrot:
        c_real, c_imag = x, y

    def counts(z: States, done: Array) -> Values:
        return jnp.where(z.real >= _ESCAPED, z.real / _ESCAPED - 1, done)

    def advance(state: tuple) -> tuple:
        done, z, notes = state
        x, y, count, square, alive = z.real, z.imag, counts(z, done), z.imag, z.real < _ESCAPED
        for step in range(_BLOCK):
            xx, yy = x * x, y * y
            notes = note(notes, x, y, alive & (done + step < depth)) if note else notes
            square = jnp.where(alive, xx + yy, square) if keep_square else square
            alive &= xx + yy < radius * radius
            count = jnp.where(alive, count + 1, count)
            x, y = xx - yy + c_real, 2 * x * y + c_imag
        return (
            done + _BLOCK,
            lax.complex(jnp.where(alive, x, (count + 1) * _ESCAPED), jnp.where(alive, y, square)),
            notes,
        )

    z = lax.complex(jnp.minimum(x, _ESCAPED), y)
    start = jnp.float32(0), z, tuple(jnp.full_like(z if isinstance(value, complex) else x, value) for value in first)
    done, z, notes = lax.while_loop(lambda state: state[0] < depth, advance, start)
    return counts(z, done), z.imag, notes


@functools.partial(jax.jit, static_argnames=("smooth", "mandelbrot"))
def escape_counts(
    rows: Rows, points: Points, depth: ArrayLike, smooth: bool = False, mandelbrot: bool = False
) -> Values:
    """How many of z0, z1, ... lie inside the radius before the first that does not, at most `depth`.

    `smooth` adds a fraction in [0, 1) to escaped points, which makes the count continuous for large radii.
    With `mandelbrot`, each point is its own c.
    """
    count, square, _ = _iterate(rows, points, depth, mandelbrot, keep_square=smooth)
    if smooth:
        bound = jnp.asarray(rows)[:, -1:] ** 2
        count += jnp.clip(1 - jnp.log2(jnp.log(jnp.maximum(square, bound)) / jnp.log(bound)), 0, 0.999)
    return jnp.minimum(count, depth)


@functools.partial(jax.jit, static_argnames="mandelbrot")
def orbit_ends(
    rows: Rows, points: Points, depth: ArrayLike, mandelbrot: bool = False
) -> Float[Array, "end system point"]:
    """The count, the last z, the least |z| on the way, and the size of the last z's derivative by the point."""

    def note(notes: tuple[States, Values, States], x: Values, y: Values, alive: Alive) -> Any:
        last, nearest, slope = notes
        (last_x, last_y), (dx, dy) = ((z.real, z.imag) for z in (last, slope))
        # Before the first step there is no last z, and the derivative is 1.
        lead = jnp.where(mandelbrot | (nearest == jnp.inf), 1.0, 0.0)
        dx, dy = 2 * (last_x * dx - last_y * dy) + lead, 2 * (last_x * dy + last_y * dx)
        return (
            _where(alive, x, y, last),
            jnp.where(alive, jnp.minimum(nearest, x * x + y * y), nearest),
            _where(alive, dx, dy, slope),
        )

    count, _, (last, nearest, slope) = _iterate(rows, points, depth, mandelbrot, (0j, jnp.inf, 0j), note)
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
wide_escape_counts = jax.jit(escape_counts, static_argnames=("smooth", "mandelbrot"), compiler_options=_WIDE_VECTORS)
wide_orbit_ends = jax.jit(orbit_ends, static_argnames="mandelbrot", compiler_options=_WIDE_VECTORS)


def _where(alive: Alive, x: Values, y: Values, old: States) -> States:
    return lax.complex(jnp.where(alive, x, old.real), jnp.where(alive, y, old.imag))
