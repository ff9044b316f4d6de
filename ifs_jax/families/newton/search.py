"""The search for the roots behind a Newton fractal: evolution from polygons, with a population for each degree."""

import itertools
from collections.abc import Iterator

import numpy as np

from ifs_jax.families.escape_time.search.refine import Loss
from ifs_jax.families.escape_time.search.target import Target, target_of
from ifs_jax.families.escape_time.search.whole_views import rotational_symmetry
from ifs_jax.families.newton import finishing, misfit
from ifs_jax.families.newton.method import NOWHERE
from ifs_jax.families.newton.misfit import DEGREES, PHASE, STRETCH, Vectors, roots_in
from ifs_jax.inference.answer import Finding
from ifs_jax.inference.scheduler import Step
from ifs_jax.inference.search import WIDE_STAGE, Searcher
from ifs_jax.pictures.region import Region

# The network does not know Newton fractals. They get this share of its escape-time pictures, at first and later.
_FIRST_SHARE, _LATER_SHARE = 0.3, 0.05
_STARTS, _PARENTS, _BROOD, _GENERATIONS = 2048, 3, 512, 16
_USUAL_ROUNDS, _MOST_ROUNDS = 4, 40
# Roots that leave more than this unexplained are not worth a close fit.
_HOPELESS = 0.5


class NewtonSearcher(Searcher):
    def probability(self, region: Region) -> float:
        return 1.0 if self.request.is_named else _FIRST_SHARE * region.reading.escape_time

    def search(self, region: Region) -> Iterator[Step]:
        yield Step(promise=self.prior(region))
        target, rng = region.prepared(target_of), np.random.default_rng(0)
        losses = misfit.by_colour(target, 256, 0.1, 12, 0.5), misfit.by_direction(target, 128, 0.02, 16)
        records, sharpest = [np.inf if self.request.is_named else _HOPELESS] * 2, 0.0
        for number in range(_MOST_ROUNDS):
            vectors, misfits = _evolved(losses[number % 2], _starts(target, rng), rng)
            finding: Finding | None = None
            if misfits[0] < records[number % 2]:
                records[number % 2] = 0.9 * misfits[0]
                fit = finishing.fitted(target, vectors)
                if fit.sharpness > max(1.05 * sharpest, finishing.LEAST_SHARPNESS) or (
                    self.request.is_named and not number
                ):
                    finding, sharpest = finishing.concluded(target, fit), fit.sharpness
            is_doubted = number and not sharpest and not self.request.is_named
            promise = self.prior(region) * (_LATER_SHARE / _FIRST_SHARE if is_doubted else 1)
            yield Step(target.tally.take(), finding, promise, WIDE_STAGE * (number == _USUAL_ROUNDS - 1))


def _starts(target: Target, rng: np.random.Generator) -> Vectors:
    """Regular polygons, mostly about the middle, and half of them shaken."""
    (order, middle), count = rotational_symmetry(target), _STARTS
    degrees = np.where((order in DEGREES) & (rng.random(count) < 0.4), order, rng.choice(DEGREES, count))[:, None]
    turns = np.where(rng.random(count) < 0.7, rng.choice(4, count, p=[0.6, 0.1, 0.2, 0.1]) / 4, rng.random(count))
    corners = np.exp(2j * np.pi * (np.arange(DEGREES[-1]) / degrees + turns[:, None]))
    corners += _noise(corners.shape, rng) * rng.choice([0, 0.3], (count, 1))
    middles = middle + _noise((count, 1), rng) * rng.choice([0, 0, 0.1, 0.5], (count, 1))
    vectors = np.zeros((count, PHASE + 1))
    roots = middles + corners * np.exp(rng.normal(-0.5, 0.5, (count, 1)))
    roots_in(vectors)[:] = np.where(np.arange(DEGREES[-1]) < degrees, roots, NOWHERE)
    vectors[:, STRETCH] = np.log(target.aspect) * (rng.random(count) < 0.2)
    return vectors


def _evolved(loss: Loss, vectors: Vectors, rng: np.random.Generator) -> tuple[Vectors, np.ndarray]:
    """The best few of each degree, and their misfits. The best is first."""
    misfits = loss(vectors)
    for generation in itertools.count():
        degrees, order = (roots_in(vectors) != NOWHERE).sum(1), np.argsort(misfits, kind="stable")
        kept = order[np.sort(np.concatenate([np.flatnonzero(degrees[order] == each)[:_PARENTS] for each in DEGREES]))]
        vectors, misfits = vectors[kept], misfits[kept]
        if generation == _GENERATIONS:
            break
        brood = _mutated(vectors[(len(kept) * rng.random(_BROOD) ** 2).astype(int)], rng)
        vectors, misfits = np.concatenate([vectors, brood]), np.append(misfits, loss(brood))
    return vectors, misfits


def _mutated(vectors: Vectors, rng: np.random.Generator) -> Vectors:
    """Each has some roots shaken, or all moved together, or one root put elsewhere, added or taken away."""
    roots, count = roots_in(vectors), len(vectors)
    is_there, kinds, sizes = roots != NOWHERE, rng.random((count, 1)), 0.01 * 25 ** rng.random((count, 1))
    shaken = _noise(roots.shape, rng) * (rng.random(roots.shape) < rng.uniform(0.15, 0.7, (count, 1)))
    together = _noise((count, 1), rng) * 0.7 + roots * _noise((count, 1), rng)
    roots += is_there * sizes * np.where(kinds < 0.6, shaken, together * (kinds < 0.8))
    is_chosen = (kinds > 0.8) & (np.arange(DEGREES[-1]) == rng.integers(DEGREES[-1], size=(count, 1)))
    roots[:] = np.where(is_chosen, np.where(is_there & (kinds > 0.92), NOWHERE, 0.6 * _noise((count, 1), rng)), roots)
    vectors[:, STRETCH] += sizes[:, 0] * rng.normal(size=count) * (rng.random(count) < 0.1)
    return vectors


def _noise(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    return rng.normal(size=(*shape, 2)) @ np.array([1, 1j])
