"""A beam search down from the atlas, which surveys ever finer tiles where the landmarks are most like the picture's.

A deep view has the same kinds of landmark as the shallower views around it, whatever their arrangement.
"""

import collections
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.spatial import KDTree

from ifs_jax.families.escape_time.formulas import QUADRATIC
from ifs_jax.families.escape_time.search import survey
from ifs_jax.families.escape_time.search.atlas import BLOCK, Chart, Likeness, Query, basis
from ifs_jax.families.escape_time.search.survey import Surveyed, Tile
from ifs_jax.inference.search import Tally
from ifs_jax.parallel import thread_map

# The share of a tile's promise that it has from its parent.
_INHERITED = 0.6
# The first tiles take their promise from so many of the atlas's landmarks around them.
_NEIGHBOURS = 48
# Views that look alike are seldom further apart than this.
_LIKE = 0.008


class _Queued(NamedTuple):
    promise: float
    tile: Tile


class Descent:
    """Each level has its own queue of tiles. `likeness` is that of the query in the atlas."""

    def __init__(self, atlas: Chart, query: Query, likeness: Likeness, tally: Tally) -> None:
        self._query, self._tally = query, tally
        best = likeness.reshape(len(likeness), -1, query.poses).max(2)
        self._usual, self._spread = best.mean(0), best.std(0) + 1e-3
        self._favoured: list[tuple[complex, float]] = []
        self._queues: dict[int, list[_Queued]] = collections.defaultdict(list)
        side = survey.SIDE * survey.FINEST_CHARTED / 2
        fine = np.flatnonzero(atlas.sizes[: len(best) * BLOCK] < 16 * survey.FINEST_CHARTED)
        places = np.stack([atlas.places[fine].real, abs(atlas.places[fine].imag)], 1)
        centres = side * (np.unique(np.floor(places / side) @ [1, 1j]) + 0.5 + 0.5j)
        near = fine[KDTree(places).query(centres[:, None].view(float), _NEIGHBOURS)[1]]
        promises, depths = self._promise(best)[near // BLOCK].mean(1), 1.3 * atlas.depths[near[:, :8]].mean(1)
        for centre, promise, depth in zip(centres.tolist(), promises.tolist(), depths.tolist(), strict=True):
            self._queues[0].append(_Queued(promise, Tile(centre, side / survey.SIDE, int(depth))))

    def favour(self, place: complex, bonus: float) -> None:
        """Tiles about this place, which looks like the picture, will come sooner."""
        self._favoured.append((complex(place.real, abs(place.imag)), bonus))

    def swept(self, width: int, levels: int) -> Chart:
        """Surveys the most promising tiles of each level in turn, so many of each, and charts them."""
        parts: list[Surveyed] = []
        for level in range(levels):
            chosen = self._taken(level, width)
            self._tally.add(sum(each.tile.cost for each in chosen))
            for (before, _), (part, own) in zip(chosen, thread_map(self._surveyed, chosen), strict=True):
                parts.append(part)
                promise = _INHERITED * before + (1 - _INHERITED) * own
                self._queues[level + 1] += [_Queued(promise, quarter) for quarter in part.quarters]
        return Chart.of(QUADRATIC, True, parts)

    def _taken(self, level: int, count: int) -> list[_Queued]:
        queue = self._queues[level]
        promises, centres = np.array([each.promise for each in queue]), np.array([each.tile.centre for each in queue])
        bonuses = [bonus / (1 + abs(centres - place) ** 2 / _LIKE**2) for place, bonus in self._favoured]
        best = np.argsort(-promises - np.max(bonuses, 0, initial=0), kind="stable")[:count]
        return [queue.pop(index) for index in np.sort(best)[::-1]]

    def _surveyed(self, queued: _Queued) -> tuple[Surveyed, float]:
        part = survey.of_tile(queued.tile)
        similarities = basis().codes(part.landmarks.rings) @ self._query.codes.T
        promise = self._promise(similarities.max(0, initial=0).reshape(-1, self._query.poses).max(1))
        # The best of more landmarks is better by chance alone.
        return part, float(promise * ((BLOCK + 8) / (len(similarities) + 8)) ** 0.4)

    def _promise(self, best: Float[np.ndarray, "*tile landmark"]) -> Float[np.ndarray, " *tile"]:
        return np.maximum((best - self._usual) / self._spread, 0).mean(-1)
