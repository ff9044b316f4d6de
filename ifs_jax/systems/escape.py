"""The escape-time loop for z -> z^2 + c, batched over systems and points, on any JAX backend."""

import functools

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, ArrayLike, Float

# Steps fused into one kernel. Fewer go through memory more often; more gained nothing.
_BLOCK = 8
# Columns of a kernel row: z0 = (xu*u + xv*v + x0) + i (yu*u + yv*v + y0), then c and the escape radius.
ROW = ("xu", "xv", "x0", "yu", "yv", "y0", "c_real", "c_imag", "radius")


@functools.partial(jax.jit, static_argnames="smooth", compiler_options={"xla_cpu_prefer_vector_width": 512})
def escape_counts(
    rows: Float[ArrayLike, "system 9"],
    points: Float[ArrayLike, "2 point"],
    depth: int,
    smooth: bool = False,
) -> Float[Array, "system point"]:
    """How many of z0, z1, ... lie inside the radius before the first that does not, at most `depth`.

    `smooth` adds a fraction in [0, 1) to escaped points, which makes the count continuous for large radii.
    """
    xu, xv, x0, yu, yv, y0, c_real, c_imag, radius = jnp.asarray(rows).T[..., None]
    u, v = jnp.asarray(points)
    bound = radius * radius

    def advance(state: tuple) -> tuple:
        done, x, y, count, last = state
        alive = count == done
        for _ in range(_BLOCK):
            xx, yy = x * x, y * y
            if smooth:
                last = jnp.where(alive, xx + yy, last)
            alive &= xx + yy < bound
            count = jnp.where(alive, count + 1, count)
            x, y = xx - yy + c_real, 2 * x * y + c_imag
        return done + _BLOCK, x, y, count, last

    def unfinished(state: tuple) -> Array:
        return state[0] < depth

    x, y = xu * u + xv * v + x0, yu * u + yv * v + y0
    zeros = jnp.zeros_like(x)
    _, _, _, count, last = lax.while_loop(unfinished, advance, (jnp.float32(0), x, y, zeros, zeros if smooth else None))
    if last is not None:
        count += jnp.clip(1 - jnp.log2(jnp.log(jnp.maximum(last, bound)) / jnp.log(bound)), 0, 0.999)
    return jnp.minimum(count, depth)
