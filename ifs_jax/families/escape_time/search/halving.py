"""Picks the most promising of many starts."""

import numpy as np
from jaxtyping import Bool, Int

from ifs_jax.families.escape_time.search import view
from ifs_jax.families.escape_time.search.refine import Loss
from ifs_jax.families.escape_time.search.view import Vectors

Freedom = Bool[np.ndarray, "candidate entry"]
# Candidates, and which entries of each may change.
Starts = tuple[Vectors, Freedom]

_OFFSPRING = 16
_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47)


def freedom_of(count: int, free: tuple[int, ...]) -> Freedom:
    return np.tile(np.isin(np.arange(view.LENGTH), free), (count, 1))


def successive_halving(
    misfit: Loss, candidates: Starts, survivors: int, winners: int, rng: np.random.Generator, step: float = 0.05
) -> Starts:
    """Successive halving: each survivor takes random steps of its own size, and the worse ones drop out."""
    vectors, freedom = candidates
    losses, steps = misfit(vectors), np.full(len(vectors), step)
    while True:
        kept = _distinct_best(vectors, losses, survivors, 0.8 * step)
        vectors, freedom, losses, steps = vectors[kept], freedom[kept], losses[kept], steps[kept]
        if survivors <= winners:
            return vectors, freedom
        effects = freedom[..., None] * view.step_matrices(vectors)
        for _ in range(3):
            moves = rng.normal(size=(len(vectors), _OFFSPRING, view.LENGTH)) @ effects * steps[:, None, None]
            tried = misfit((vectors[:, None] + moves).reshape(-1, view.LENGTH)).reshape(-1, _OFFSPRING)
            better = tried.min(1) < losses
            vectors[better] += moves[better, tried[better].argmin(1)]
            losses, steps = np.minimum(losses, tried.min(1)), steps * np.where(better, 0.95, 0.6)
        survivors = max(survivors // 2, winners)


def _distinct_best(vectors: Vectors, losses: np.ndarray, count: int, apart: float) -> Int[np.ndarray, " kept"]:
    """The best of each cell of a grid, so that survivors that have met count as one."""
    order = np.argsort(losses, kind="stable")[: 8 * count]
    scaled = vectors[order] / (2 * apart)
    # In a deep zoom, anchors that are near in the plane are far apart in the frame.
    scaled[:, [view.ANCHOR_REAL, view.ANCHOR_IMAGINARY]] *= np.exp(
        np.floor(vectors[order, view.ZOOM, None]).clip(2) - 2
    )
    cells = np.rint(scaled) @ np.sqrt(_PRIMES)
    return order[np.sort(np.unique(cells, return_index=True)[1])[:count]]
