"""The search for the roots behind a Newton fractal: evolution from polygons, with a population for each degree."""

import itertools
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from jaxtyping import Complex
from PIL import Image

from ifs_jax.families.escape_time.plane import frame_grid
from ifs_jax.families.escape_time.search.refine import Loss
from ifs_jax.families.escape_time.search.target import Target, target_of
from ifs_jax.families.escape_time.search.whole_views import rotational_symmetry
from ifs_jax.families.newton import finishing, misfit
from ifs_jax.families.newton.method import NOWHERE
from ifs_jax.families.newton.misfit import DEGREES, PHASE, STRETCH, Vectors, roots_in
from ifs_jax.inference.scheduler import Step
from ifs_jax.inference.search import WIDE_STAGE, Searcher
from ifs_jax.pictures.region import Region
from ifs_jax.systems.fields import frame_shape

# The network does not know Newton fractals. They get this share of its escape-time pictures, at first and later.
_FIRST_SHARE, _LATER_SHARE = 0.35, 0.15
_STARTS, _PARENTS, _BROOD, _GENERATIONS = 2048, 2, 256, 12
_PER_ROOT = 1.06
_USUAL_ROUNDS, _MOST_ROUNDS = 6, 40
# Roots that leave more than this unexplained are not worth a close fit.
_HOPELESS = 0.55


class NewtonSearcher(Searcher):
    def probability(self, region: Region) -> float:
        return 1.0 if self.request.is_named else _FIRST_SHARE * region.reading.escape_time

    def search(self, region: Region) -> Iterator[Step]:
        areas = _flat_areas(region.picture) if region.reading.is_many_coloured else []
        yield Step(promise=(prior := max(self.prior(region), region.probability * bool(areas))))
        target, rng = region.prepared(target_of), np.random.default_rng(0)
        losses = [
            [misfit.by_colour(target, count, 0.1, 10, 0.5) for count in (256, 1024)],
            [misfit.by_direction(target, count, 0.02, 12) for count in (128, 512)],
            [misfit.by_colour(target, count, 0.1, 10, 0) for count in (256, 1024)],
        ]
        losses = losses[::-1] if areas else losses
        records, sharpest = [np.inf if self.request.is_named else 0.7 * _HOPELESS] * len(losses), 0.0
        for number in range(_MOST_ROUNDS):
            rough, close = losses[kind := number % len(losses)]
            vectors, finding = _evolved(rough, _starts(target, areas, rng), rng), None
            if rough(vectors[:1])[0] < _HOPELESS or self.request.is_named:
                vectors[0] = finishing.refined(close, vectors[0], 0.07, 60)
            if (least := close(vectors[:1])[0]) < records[kind]:
                records[kind] = 0.9 * least
                fit = finishing.fitted(target, vectors[0])
                if fit.sharpness > max(1.05 * sharpest, finishing.LEAST_SHARPNESS) or (
                    self.request.is_named and not number
                ):
                    finding, sharpest = finishing.concluded(target, fit), fit.sharpness
            is_doubted = number > 1 and min(records) > _HOPELESS / 2 and not sharpest and not self.request.is_named
            promise = prior * (_LATER_SHARE / _FIRST_SHARE if is_doubted else 1)
            yield Step(target.tally.take(), finding, promise, WIDE_STAGE * (number == _USUAL_ROUNDS - 1))


def _flat_areas(picture: Image.Image) -> list[Complex[np.ndarray, " point"]]:
    """Points of the frame that lie well within each colour, if there are no more colours than there may be roots."""
    shape = frame_shape(128, picture.width / picture.height)
    bins = (np.asarray(picture.resize(shape[::-1], Image.Resampling.NEAREST)) // 16 @ [256, 16, 1]).astype(np.uint16)
    sizes, (right, up) = np.bincount(bins.ravel()), frame_grid(*shape)
    commonest = np.flatnonzero(sizes > 0.02 * bins.size)
    if len(commonest) not in DEGREES or sizes[commonest].sum() < 0.93 * bins.size:
        return []
    depths = (cv2.distanceTransform((bins == each).view(np.uint8), cv2.DIST_L2, 3) for each in commonest)
    return [(right + 1j * up)[depth > 0.15 * depth.max()] for depth in depths]


def _starts(target: Target, areas: Sequence[Complex[np.ndarray, " point"]], rng: np.random.Generator) -> Vectors:
    """Regular polygons, mostly about the middle, and half of them shaken. Flat areas also get a root in each."""
    (order, middle), count = rotational_symmetry(target), _STARTS
    degrees = np.where((order in DEGREES) & (rng.random(count) < 0.4), order, rng.choice(DEGREES, count))[:, None]
    turns = np.where(rng.random(count) < 0.7, rng.choice(4, count, p=[0.6, 0.1, 0.2, 0.1]) / 4, rng.random(count))
    corners = np.exp(2j * np.pi * (np.arange(DEGREES[-1]) / degrees + turns[:, None]))
    corners += _noise(corners.shape, rng) * rng.choice([0, 0.3], (count, 1))
    middles = middle + _noise((count, 1), rng) * rng.choice([0, 0, 0.1, 0.5], (count, 1))
    vectors = np.zeros((count, PHASE + 1))
    roots = middles + corners * np.exp(rng.normal(-0.5, 0.5, (count, 1)))
    roots_in(vectors)[:] = np.where(np.arange(DEGREES[-1]) < degrees, roots, NOWHERE)
    if areas:
        roots_in(vectors)[::2] = NOWHERE
        roots_in(vectors)[::2, : len(areas)] = np.transpose([rng.choice(each, count // 2) for each in areas])
    vectors[:, STRETCH] = np.log(target.aspect) * (rng.random(count) < 0.2)
    return vectors


def _evolved(loss: Loss, vectors: Vectors, rng: np.random.Generator) -> Vectors:
    """The best few of each degree. The best is first."""
    misfits = loss(vectors)
    for generation in itertools.count():
        degrees = (roots_in(vectors) != NOWHERE).sum(1)
        # A root more always helps a little, so it has to earn its place.
        order = np.argsort(misfits * _PER_ROOT**degrees, kind="stable")
        kept = order[np.sort(np.concatenate([np.flatnonzero(degrees[order] == each)[:_PARENTS] for each in DEGREES]))]
        vectors, misfits = vectors[kept], misfits[kept]
        if generation == _GENERATIONS:
            break
        brood = _mutated(vectors[(len(kept) * rng.random(_BROOD) ** (1 + generation / 6)).astype(int)], rng)
        vectors, misfits = np.concatenate([vectors, brood]), np.append(misfits, loss(brood))
    return vectors


def _mutated(vectors: Vectors, rng: np.random.Generator) -> Vectors:
    """Each has some roots shaken, or all moved together, or one root put elsewhere, added or taken away."""
    roots, count = roots_in(vectors), len(vectors)
    is_there, kinds, sizes = roots != NOWHERE, rng.random((count, 1)), 0.01 * 25 ** rng.random((count, 1))
    shaken = _noise(roots.shape, rng) * (rng.random(roots.shape) < rng.uniform(0.15, 0.7, (count, 1)))
    together = _noise((count, 1), rng) * 0.7 + roots * _noise((count, 1), rng)
    roots += is_there * sizes * np.where(kinds < 0.6, shaken, together * (kinds < 0.8))
    is_chosen = (kinds > 0.8) & (np.arange(DEGREES[-1]) == rng.integers(DEGREES[-1], size=(count, 1)))
    roots[:] = np.where(is_chosen, np.where(is_there & (kinds > 0.92), NOWHERE, 0.6 * _noise((count, 1), rng)), roots)
    return vectors


def _noise(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    return rng.normal(size=(*shape, 2)) @ np.array([1, 1j])
