"""Local refinement of a Julia candidate by CMA-ES."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from cmaes import CMA

from ifs_jax.families.escape_time.search.misfit import POPULATION
from ifs_jax.families.escape_time.search.view import Vector, Vectors, step_matrices

# What float32 rounding leaves of a perfect fit.
PERFECT = 1e-6
Loss = Callable[[Vectors], np.ndarray]


class ViewFit(NamedTuple):
    misfit: float
    vector: Vector
    free: tuple[int, ...]


def refine(misfit: Loss, start: Vector, free: Sequence[int], step: float, generations: int) -> ViewFit:
    """Moves the `free` entries, at first by about `step`."""
    free = list(free)
    best = ViewFit(float(misfit(start[None])[0]), start, tuple(free))
    effects = step_matrices(start[None])[0, free]
    optimiser = CMA(np.zeros(len(free)), step, seed=0, population_size=POPULATION)
    for _ in range(generations):
        if best.misfit < PERFECT:
            break
        moves = np.array([optimiser.ask() for _ in range(POPULATION)])
        vectors = start + moves @ effects
        losses = misfit(vectors)
        optimiser.tell(list(zip(moves, losses, strict=True)))
        if losses.min() < best.misfit:
            best = ViewFit(float(losses.min()), vectors[losses.argmin()], best.free)
        if np.ptp(moves, axis=0).max() < max(1e-5, step / 100 * best.misfit) or np.ptp(losses) == 0:
            break
    return best
