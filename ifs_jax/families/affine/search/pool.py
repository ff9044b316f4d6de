"""The self-similarities found so far, and the fewest of them whose images cover the figure."""

import numpy as np
from jaxtyping import Bool, Float, Int

from ifs_jax.compiling import compiled
from ifs_jax.families.affine.attractor import Matrices, Points, moved
from ifs_jax.families.affine.search.point_set import PointSet

_CAPACITY = 500
_MOST_AREA, _MOST_EIGENVALUE = 0.93, 0.975
# A map has to cover this share of the sites that no other does.
_LEAST_GAIN = 0.002


def is_plausible(matrices: Matrices) -> Bool[np.ndarray, " map"]:
    """Leaves out maps that hardly move anything, which fit every figure."""
    (a, b), (c, d) = matrices[:, :2, :2].transpose(1, 2, 0)
    area, half_trace = a * d - b * c, abs(a + d) / 2
    largest = half_trace + np.sqrt(np.maximum(half_trace**2 - area, 0))
    return (abs(area) < _MOST_AREA) & (largest < _MOST_EIGENVALUE) & (a * a + b * b + c * c + d * d < 8)


def distinct(figure: PointSet, matrices: Matrices, cell: float) -> Int[np.ndarray, " kept"]:
    """The first of each group of maps that agree to within about `cell` pixels."""
    probes = figure.centre + np.vstack([figure.spread.T, [0, 0]])
    keys = (moved(matrices, probes).reshape(-1, 6) // cell).astype(np.int64) @ 1009 ** np.arange(6)
    return np.sort(np.unique(keys, return_index=True)[1])


class Pool:
    def __init__(self, figure: PointSet) -> None:
        self._figure = figure
        self.matrices: Matrices = np.empty((0, 3, 3))
        # How much of each map's image is off the ink, and which sites it covers.
        self._strays = np.empty(0)
        self._covers = np.empty((0, len(figure.sites)), bool)
        self._probes = np.concatenate([figure.landmarks, figure.edge[:: len(figure.edge) // 400 + 1]])

    def add(self, matrices: Matrices, bare: Bool[np.ndarray, " site"]) -> None:
        """When the pool is full, it keeps the best at covering the figure or its `bare` sites."""
        matrices = matrices[is_plausible(matrices)]
        every = np.concatenate([self.matrices, matrices])
        strays = np.concatenate([self._strays, self.strays(matrices)])
        covers = np.concatenate([self._covers, self.covers(matrices)])
        trust = _trust(strays, 0.06)
        ranks = [np.argsort(np.argsort(-trust * gains)) for gains in (covers.sum(1), covers[:, bare].sum(1))]
        order = np.argsort(strays, kind="stable")
        order = order[distinct(self._figure, every[order], 3 * self._figure.unit)]
        places = np.minimum(*ranks)
        order = order[np.argsort(places[order], kind="stable")[:_CAPACITY]]
        self.matrices, self._strays, self._covers = every[order], strays[order], covers[order]

    def _idlers(self) -> Bool[np.ndarray, " map"]:
        """Large maps that fit only by moving little. They stray far more than a true large one."""
        is_large = self._covers.mean(1) > 0.45
        return is_large & (self._strays > 2 * self._strays.min(initial=1, where=is_large) + 0.02)

    def strays(self, matrices: Matrices) -> Float[np.ndarray, " map"]:
        distances = self._figure.nearest.distances(moved(matrices, self._probes))
        return np.clip((distances - 0.8) / (1.5 + self._figure.grain / 2), 0, 2).mean(1)

    def covers(self, matrices: Matrices) -> Bool[np.ndarray, "map site"]:
        figure = self._figure
        cell = 1.8 * figure.unit + 0.25 * figure.grain
        return _covers(matrices, figure.sources, (figure.sites / cell).astype(np.int64) + 2, cell)

    def cover(self, most: int, strictness: float, noise: float, rng: np.random.Generator) -> Matrices:
        """Greedy, from the largest image down. A map loses most of its worth if it strays by `strictness`."""
        trust = _trust(self._strays, strictness) * np.exp(rng.normal(0, noise, len(self._strays)))
        trust *= (self._strays < 5 * strictness) & ~self._idlers()
        covers, bare = self._covers.astype(np.float32), np.ones(self._covers.shape[1], np.float32)
        chosen: list[int] = []
        least = max(_LEAST_GAIN * len(bare), 2)
        while len(chosen) < most + 3 and len(covers):
            gains = covers @ bare
            best = int((trust * gains * (gains >= least)).argmax())
            if gains[best] < least or trust[best] == 0:
                break
            chosen.append(best)
            bare *= 1 - covers[best]
        # Later maps can make an earlier one needless.
        while len(chosen) > 1:
            own = covers[chosen] @ (covers[chosen].sum(0) == 1)
            if own.min() >= least and len(chosen) <= most:
                break
            del chosen[own.argmin()]
        return self.matrices[chosen]


def _trust(strays: Float[np.ndarray, " map"], strictness: float) -> Float[np.ndarray, " map"]:
    return 1 / (1 + (strays / strictness) ** 3)


@compiled
def _covers(
    matrices: Matrices, sources: Points, sites: Int[np.ndarray, "site 2"], cell: float
) -> Bool[np.ndarray, "map site"]:
    """A site is covered if a map puts a source in its cell or in one of the eight around it."""
    columns, rows = sites[:, 0].max() + 3, sites[:, 1].max() + 3
    covers, hit = np.zeros((len(matrices), len(sites)), np.bool_), np.zeros((rows, columns), np.bool_)
    for index, matrix in enumerate(matrices):
        (a, b, e), (c, d, f) = matrix[0] / cell, matrix[1] / cell
        hit[:] = False
        for source in range(len(sources)):
            x, y = sources[source, 0], sources[source, 1]
            hit[
                min(max(int(c * x + d * y + f + 2), 0), rows - 1), min(max(int(a * x + b * y + e + 2), 0), columns - 1)
            ] = True
        for site in range(len(sites)):
            for row in range(sites[site, 1] - 1, sites[site, 1] + 2):
                for column in range(sites[site, 0] - 1, sites[site, 0] + 2):
                    covers[index, site] |= hit[row, column]
    return covers
