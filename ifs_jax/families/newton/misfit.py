"""How badly a set of roots explains a picture, in any colours.

A candidate is a vector: each root's place in the frame without its stretch, the logarithm of that stretch, and the
phase of the bands. A root that it lacks is `NOWHERE`.
"""

import abc
import dataclasses

import numpy as np
from jaxtyping import Complex, Float, Int

from ifs_jax.families.escape_time.batches import CHUNK, Sites
from ifs_jax.families.escape_time.formulas import QUADRATIC
from ifs_jax.families.escape_time.search.directions import DirectionMisfit, direction_misfits
from ifs_jax.families.escape_time.search.misfit import CALL, INNER_LEVELS, unexplained_shares
from ifs_jax.families.escape_time.search.refine import Loss
from ifs_jax.families.escape_time.search.target import Target
from ifs_jax.families.newton.method import NOWHERE, basins, newton_rows
from ifs_jax.inference.search import Tally
from ifs_jax.parallel import thread_map

DEGREES = range(3, 9)
STRETCH, PHASE = 2 * DEGREES[-1], 2 * DEGREES[-1] + 1
Vector = Float[np.ndarray, " entry"]
Vectors = Float[np.ndarray, "candidate entry"]
# Squaring the tolerance moves every band by one step, and takes this much of PHASE.
BAND = 0.1
# In steps of an orbit of z^2 + c: each root's part in a step of Newton's method, and the rest of the work on a point.
_STEP, _GROUPING = 7, 150


def roots_in(vectors: Vectors) -> Complex[np.ndarray, "*candidate root"]:
    """A view of them, which can be written to."""
    return vectors[..., :STRETCH].view(complex)


def tolerances(vectors: Vectors) -> Float[np.ndarray, " *candidate"]:
    return 0.02**2 ** np.clip(vectors[..., PHASE] / BAND, -1, 3)


@dataclasses.dataclass(frozen=True)
class _Sampled(abc.ABC):
    sites: Sites
    tally: Tally
    depth: int

    def __call__(self, vectors: Vectors) -> Float[np.ndarray, " candidate"]:
        views = np.zeros((len(vectors), 6), np.float32)
        views[:, 0], views[:, 4] = np.exp(-vectors[:, STRETCH]), 1
        roots, size = np.sort(roots_in(vectors)), self.sites.views_per_call
        # Candidates of one degree go together, so that missing roots cost nothing.
        order = np.argsort(degrees := (roots != NOWHERE).sum(1), kind="stable")
        batches = [order[first : first + size] for first in range(0, len(order), size)]

        def misfits_of(some: Int[np.ndarray, " candidate"]) -> Float[np.ndarray, " candidate"]:
            degree = (degrees[some].max() + 1) // 2 * 2
            rows = newton_rows(views[some], roots[some, :degree], tolerances(vectors[some]))
            self.tally.add(CHUNK * (_STEP * degree * self.depth * rows.itemsize / 4 + _GROUPING))
            return self._of(*self.sites.run(basins, rows, self.depth))

        misfits = np.empty(len(vectors))
        misfits[order] = np.concatenate(list((thread_map if len(batches) > 1 else map)(misfits_of, batches)))
        self.tally.add(CALL)
        return misfits

    @abc.abstractmethod
    def _of(
        self, steps: Float[np.ndarray, "candidate point"], roots: Float[np.ndarray, "candidate point"]
    ) -> np.ndarray: ...


@dataclasses.dataclass(frozen=True)
class _ByColour(_Sampled):
    values: Float[np.ndarray, "point 4"]
    # How many groups a step makes, and whether each root has its own.
    shades: float
    by_root: bool

    def _of(
        self, steps: Float[np.ndarray, "candidate point"], roots: Float[np.ndarray, "candidate point"]
    ) -> np.ndarray:
        levels = int(self.depth * self.shades) + 1
        labels = np.floor(steps * self.shades) + levels * np.minimum(roots, DEGREES[-1] - 1) * self.by_root
        groups = np.arange(levels * DEGREES[-1] + INNER_LEVELS, dtype=np.int32)
        return unexplained_shares(labels.astype(np.float32), 1, groups, self.values)


@dataclasses.dataclass(frozen=True)
class _ByDirection(_Sampled):
    wanted: Complex[np.ndarray, " point"]

    def _of(
        self, steps: Float[np.ndarray, "candidate point"], roots: Float[np.ndarray, "candidate point"]
    ) -> np.ndarray:
        return direction_misfits(steps.reshape(len(steps), 3, -1), self.wanted)


def by_colour(target: Target, count: int, reach: float, depth: int, shades: float, by_root: bool = True) -> Loss:
    """The share of the colours' variance that the best palettes leave unexplained."""
    pixels = target.sample(count, reach, 0, np.random.default_rng(count))
    return _ByColour(Sites(pixels.points), target.tally, depth, pixels.values, shades, by_root)


def by_direction(target: Target, count: int, reach: float, depth: int) -> Loss:
    """It holds for bands in any colours, whatever their phase."""
    rng = np.random.default_rng(0)
    sampled = DirectionMisfit.sampled(target.directions(), count, reach, rng, target.tally, False, QUADRATIC)
    return _ByDirection(sampled.sites, target.tally, depth, sampled.wanted)
