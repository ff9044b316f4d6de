"""Local refinement of a Julia candidate by CMA-ES."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from cmaes import CMA

from ifs_jax.inference.julia.misfit import POPULATION, Misfit
from ifs_jax.inference.julia.view import Vector, Vectors

# What float32 rounding leaves of a perfect fit.
PERFECT = 1e-6


class Candidate(NamedTuple):
    misfit: float
    vector: Vector
    free: tuple[int, ...]


def refine(
    misfit: Misfit | Callable[[Vectors], np.ndarray], start: Vector, free: Sequence[int], step: float, generations: int
) -> Candidate:
    """Moves the `free` entries, at first by about `step`."""
    free = list(free)
    best = Candidate(float(misfit(start[None])[0]), start, tuple(free))
    optimiser = CMA(start[free], step, seed=0, population_size=POPULATION)
    for _ in range(generations):
        if best.misfit < PERFECT:
            break
        vectors = np.tile(start, (POPULATION, 1))
        vectors[:, free] = [optimiser.ask() for _ in range(POPULATION)]
        losses = misfit(vectors)
        optimiser.tell(list(zip(vectors[:, free], losses, strict=True)))
        if losses.min() < best.misfit:
            best = Candidate(float(losses.min()), vectors[losses.argmin()], best.free)
        if np.ptp(vectors, axis=0).max() < 1e-5:
            break
    return best
