"""The places in the Mandelbrot set from which people pick c, and at which they point a close-up."""

import functools

import numpy as np
from jaxtyping import Complex

from ifs_jax.families.escape_time.plane import frame_grid
from ifs_jax.families.escape_time.system import Mandelbrot

_ZOOM, _CENTRE, _DEPTH = 0.75, -0.7, 256


@functools.cache
def near_mandelbrot_edge(least_count: int) -> Complex[np.ndarray, " c"]:
    """Points of a fine grid that escape, but only after `least_count` steps: the more steps, the nearer the edge."""
    right, up = grid = frame_grid(600, 600)
    counts = Mandelbrot(_DEPTH, _ZOOM, _CENTRE).orbits(grid).counts
    return (_CENTRE + (right + 1j * up) / _ZOOM)[(counts >= least_count) & (counts < _DEPTH)].astype(complex)


def sample_c(count: int, rng: np.random.Generator) -> Complex[np.ndarray, " c"]:
    """Mostly on either side of the edge, where Julia sets are intricate, and otherwise anywhere about the set."""

    def noise(sigma: float | np.ndarray) -> Complex[np.ndarray, " c"]:
        return sigma * (rng.normal(size=count) + 1j * rng.normal(size=count))

    edge = np.where(rng.random(count) < 0.5, *(rng.choice(near_mandelbrot_edge(n), count) for n in (12, 30)))
    anywhere = rng.uniform(-1.6, 1.05, count) + 1j * rng.uniform(-1.15, 1.15, count)
    return np.where(rng.random(count) < 0.85, edge + noise(rng.choice([0.004, 0.015, 0.05], count)), anywhere)
