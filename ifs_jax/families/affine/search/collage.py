"""Finds maps one at a time, as self-similarities of the figure, and looks for the next where it is still bare."""

import numpy as np
from jaxtyping import Bool

from ifs_jax.families.affine.attractor import Matrices, moved, rates
from ifs_jax.families.affine.search import polish, starts
from ifs_jax.families.affine.search.descent import descend, field_of
from ifs_jax.families.affine.search.nearest import Nearest
from ifs_jax.families.affine.search.point_set import PointSet
from ifs_jax.families.affine.search.polish import MapFit
from ifs_jax.families.affine.search.pool import Pool, distinct, is_plausible

_STARTS = 16_384
_FINALISTS = 96
_ROUGH_LANDMARKS, _ROUGH_STEPS, _CLOSE_STEPS = 32, 12, 28
_STRICTNESSES = (0.03, 0.01, 0.1)


class Collage:
    def __init__(self, figure: PointSet, most: int) -> None:
        self._figure, self._most, self._pool = figure, most, Pool(figure)
        self._field, self._rng = field_of(figure.nearest), np.random.default_rng(0)
        self._tried: set[bytes] = set()
        self._rounds = 0

    @property
    def leaders(self) -> Matrices:
        return self._pool.matrices[:100]

    def suggest(self, matrices: Matrices) -> None:
        """Single maps from elsewhere, which may be rough."""
        everywhere = np.ones(len(self._figure.sites), bool)
        self._pool.add(np.concatenate([matrices, self._closely(matrices)]), everywhere)

    def round(self) -> list[MapFit]:
        """One batch of starts. Returns the new collages, best first."""
        figure, rng = self._figure, self._rng
        bare = self._bare()
        part = figure.sites[bare]
        patches = starts.patches_of(part, figure.unit, rng)
        guesses = [
            starts.at_extremes(figure, part, _STARTS // 2, rng),
            *(starts.at_extremes(figure, patches[i], _STARTS // 16, rng) for i in rng.integers(len(patches), size=4)),
            starts.onto_patches(figure, patches, _STARTS // 4, rng),
        ]
        found = self._leaders(rng.permutation(np.concatenate(guesses)), bare)
        plain = starts.at_extremes(figure, part, _STARTS // 8, rng, plain=True)
        plain = plain[distinct(figure, plain, 2 * figure.unit)]
        errors = descend(plain, figure.landmarks, self._field, 1, 0)[1] + 0.2
        plain = plain[np.argsort(errors / abs(np.linalg.det(plain)) ** 0.5)[: _FINALISTS // 4]]
        self._pool.add(
            np.concatenate([self._closely(np.concatenate([found, plain])), plain, starts.onto_lines(figure, patches)]),
            bare,
        )
        self._pool.add(self._closely(self._leaders(starts.quotients(self._pool.matrices, 2048, rng), bare)), bare)
        self._rounds += 1
        return self._new_collages(bare)

    def _bare(self) -> Bool[np.ndarray, " site"]:
        """What the surest maps leave. One is left out now and then, since it may be standing in for a better one."""
        strictness = _STRICTNESSES[self._rounds % len(_STRICTNESSES)]
        kept = self._pool.cover(self._most, strictness, 0, self._rng)
        kept = kept[self._pool.strays(kept) < 2 * strictness + self._pool.strays(kept[:1]).sum()]
        if len(kept) and self._rounds % 2 == 0:
            kept = kept[: self._rng.integers(len(kept))]
        while (bare := self._pool.covers(kept).sum(0) == 0).sum() < 3 and len(kept):
            kept = kept[:-1]
        return bare

    def _leaders(self, guesses: Matrices, bare: Bool[np.ndarray, " site"]) -> Matrices:
        """After a rough descent: the largest images that lie near the ink, and on the bare part of it."""
        figure = self._figure
        if not len(guesses := guesses[is_plausible(guesses)]):
            return guesses
        sample, slack = figure.landmarks[:_ROUGH_LANDMARKS], 2 * figure.unit
        wanted = Nearest(figure.sites[bare], figure.shape)
        # Half may go anywhere on the ink, as images overlap. The rest cannot slide off to what is covered already.
        fields = (self._field, self._field if bare.all() else field_of(wanted))
        halves = (half for half in np.array_split(guesses, 2) if len(half))
        ends = np.concatenate(
            [descend(half, sample, field, _ROUGH_STEPS, slack)[0] for half, field in zip(halves, fields, strict=False)]
        )
        ends, errors = descend(ends, sample, self._field, 4, slack)
        merits = abs(np.linalg.det(ends)) / (errors + slack**2 / 2 + figure.grain) * is_plausible(ends)
        novelty = (wanted.distances(moved(ends, sample[:12])) < 6 * figure.unit).mean(1)
        order = np.argsort(-merits * (novelty + 0.02) ** 2)[: 16 * _FINALISTS]
        return ends[order[distinct(figure, ends[order], 10 * figure.unit)[:_FINALISTS]]]

    def _closely(self, matrices: Matrices) -> Matrices:
        if not len(matrices):
            return matrices
        # Inflation fills a solid figure out to its edge, and is then eased so that it does not overshoot.
        for slack in (0.5, 0.15):
            matrices = descend(matrices, self._figure.landmarks, self._field, _CLOSE_STEPS, slack)[0]
        return matrices

    def _new_collages(self, bare: Bool[np.ndarray, " site"]) -> list[MapFit]:
        figure, fits = self._figure, []
        for strictness, noise in zip(_STRICTNESSES * 2, (0, 0, 0, 0.15, 0.15, 0.15), strict=True):
            matrices = self._pool.cover(self._most, strictness, noise, self._rng)
            if len(matrices) > 1 and matrices.tobytes() not in self._tried:
                self._tried.add(matrices.tobytes())
                fits.append(polish.as_collage(figure, matrices, 0))
        fits = [polish.as_collage(figure, fit.matrices, 6) for fit in sorted(fits, key=cost)[:2]]
        if fits:
            self._pool.add(np.concatenate([fit.matrices for fit in fits]), bare)
        return sorted(fits, key=cost)


def cost(collage: MapFit) -> float:
    """A map that hardly contracts makes a good collage of anything, and magnifies its error in the attractor."""
    return (collage.misfit + 0.01) * float((1 / (1 - rates(collage.matrices).clip(0.5, 0.99))).sum())
