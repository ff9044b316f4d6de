"""An evolutionary search among a close-up's relatives, for places that are deeper than the atlas goes."""

import numpy as np

from ifs_jax.families.escape_time.formulas import QUADRATIC
from ifs_jax.families.escape_time.search import view
from ifs_jax.families.escape_time.search.halving import freedom_of, successive_halving
from ifs_jax.families.escape_time.search.objectives import Objectives
from ifs_jax.families.escape_time.search.refine import ViewFit
from ifs_jax.families.escape_time.search.relatives import relatives
from ifs_jax.families.escape_time.search.view import Vectors
from ifs_jax.inference.search import Tally

_PARENTS, _BROOD, _NEWCOMERS = 24, 4096, 6
_UPRIGHT, _TURNED_SHARE = 0.3, 0.25
# In vectorised steps of an orbit, the work of finding a relative, for each step of its depth.
_FINDING = 120
# A generation that lowers the best misfit by less than this share has stalled.
_PROGRESS = 0.02


class Evolution:
    """It holds the best distinct views so far, the best first."""

    def __init__(
        self, objectives: Objectives, mandelbrot: bool, tally: Tally, rng: np.random.Generator, step: float
    ) -> None:
        self._step = step
        self._objectives, self._mandelbrot, self._tally, self._rng = objectives, mandelbrot, tally, rng
        self._free = view.movable(mandelbrot, QUADRATIC, (*view.PAPER, view.X, view.Y, view.ROTATION))
        self.vectors, self.misfits = np.zeros((0, view.LENGTH)), np.zeros(0)

    @property
    def best(self) -> ViewFit:
        return ViewFit(float(self.misfits[0]), self.vectors[0], self._free)

    def evolve(self, patience: int) -> None:
        """Breeds until so many generations in a row have stalled."""
        stalled, record = 0, self.misfits.min(initial=np.inf)
        while len(self.vectors) and stalled < patience:
            ranks = (len(self.vectors) * self._rng.random(_BROOD) ** 2).astype(int)
            self.admit(self.relatives(self.vectors[ranks], self._mandelbrot))
            stalled, record = (
                (0, self.misfits[0]) if self.misfits[0] < (1 - _PROGRESS) * record else (stalled + 1, record)
            )

    def relatives(self, parents: Vectors, from_plane: bool) -> Vectors:
        parents = np.resize(parents, (_BROOD * bool(len(parents)), view.LENGTH))
        self._tally.add(_FINDING * parents[:, view.DEPTH].sum())
        found = relatives(parents, from_plane, self._mandelbrot, self._rng)
        # Most pictures are upright, so the very place is too. A half turn changes no Julia set.
        tilts = abs(np.angle(np.exp(1j * found[:, view.ROTATION] * (1 if self._mandelbrot else 2))))
        return found[(tilts < _UPRIGHT) | (self._rng.random(len(found)) < _TURNED_SHARE)]

    def admit(self, vectors: Vectors, count: int = _NEWCOMERS) -> None:
        """Fits the best few of these, and keeps them if they are good enough."""
        if not len(vectors):
            return
        rough, middle, close, _ = self._objectives
        starts = vectors, freedom_of(len(vectors), self._free)
        starts = successive_halving(rough, starts, 16 * count, 16 * count, self._rng, step=self._step)
        vectors, _ = successive_halving(middle, starts, count, count - 1, self._rng, step=self._step)
        misfits = np.append(self.misfits, (middle(vectors) + close(vectors)) / 2)
        vectors = np.concatenate([self.vectors, vectors])
        order = np.argsort(misfits, kind="stable")
        # Fits of one place count as one.
        centres, zooms = view.centres(vectors[order]), np.exp(vectors[order, view.ZOOM])
        c = view.pair(vectors[order], view.REAL)
        is_same = (abs(centres[:, None] - centres) * zooms < 0.1) & (abs(c[:, None] - c) < 1e-3)
        kept = order[~np.tril(is_same, -1).any(1)][:_PARENTS]
        self.vectors, self.misfits = vectors[kept], misfits[kept]
