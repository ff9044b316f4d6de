"""Local refinement of a candidate by CMA-ES."""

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
    effects = step_matrices(start[None])[0, list(free)]
    return ViewFit(*cma_es(misfit, start, effects, step, generations), tuple(free))


def cma_es(misfit: Loss, start: Vector, effects: Vectors, step: float, generations: int) -> tuple[float, Vector]:
    """The least misfit, and where it is. Each of the `effects` is a direction in which to move."""
    least, best = float(misfit(start[None])[0]), start
    optimiser = CMA(np.zeros(len(effects)), step, seed=0, population_size=POPULATION)
    for _ in range(generations):
        if least < PERFECT:
            break
        moves = np.array([optimiser.ask() for _ in range(POPULATION)])
        vectors = start + moves @ effects
        losses = misfit(vectors)
        optimiser.tell(list(zip(moves, losses, strict=True)))
        if losses.min() < least:
            least, best = float(losses.min()), vectors[losses.argmin()]
        if np.ptp(moves, axis=0).max() < max(1e-5, step / 100 * least) or np.ptp(losses) == 0:
            break
    return least, best
