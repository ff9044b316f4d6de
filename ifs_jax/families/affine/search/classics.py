"""Finds catalogue entries in a figure, under any affine change of view.

Giving both unit covariance leaves only a rotation and a mirroring, and a polar histogram finds those.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from jaxtyping import Float

from ifs_jax.families.affine.attractor import Matrix, Points, even_points, moved, seen_through, with_shortcuts
from ifs_jax.families.affine.search import polish
from ifs_jax.families.affine.search.alignment import CELL, aligned
from ifs_jax.families.affine.search.nearest import thinned
from ifs_jax.families.affine.search.point_set import PointSet, moments
from ifs_jax.families.affine.search.starts import orthogonal, pinned
from ifs_jax.families.affine.system import Affine
from ifs_jax.inference.polar import TURNS, correlations, ring_spectra
from ifs_jax.pictures.imaging import blur

_CELLS = 256
# In standard deviations of the figure.
_GRID = 0.035
_RINGS, _RING_WIDTH = 24, 0.13
_LEAST_LIKENESS = 0.55


class Classics:
    def __init__(self, entries: Sequence[Affine]) -> None:
        self._entries, self._moments, histograms = entries, [], []
        for entry in entries:
            points = even_points(with_shortcuts(entry.matrices), _CELLS)[0]
            scale = _CELLS / max(float(np.ptp(points, axis=0).max()), 1e-12)
            points = _evenly(scale * points)
            centre, spread = moments(points)
            self._moments.append((centre / scale, spread / scale))
            histograms.append(_histogram(points, centre, spread))
        self._spectra = ring_spectra(np.reshape(histograms, (len(entries), _RINGS, TURNS)), TURNS // 2)

    def fitted(self, figure: PointSet, count: int) -> Iterator[tuple[Affine, Matrix, float]]:
        """The `count` likeliest entries, each with its view and its misfit."""
        points = _evenly(figure.filled)
        centre, spread = moments(points)
        likeness = correlations(self._spectra, ring_spectra(_histogram(points, centre, spread)[None], TURNS // 2))
        # Rows count downwards, so a mirror image in this plane is the entry as it is usually shown.
        likeness[:, 1] += 0.01 + 0.01 * np.cos(2 * np.pi / TURNS * np.arange(TURNS))
        best = likeness.max((1, 2), initial=0)
        for index in np.argsort(-best)[:count]:
            if best[index] < max(_LEAST_LIKENESS, best.max() - 0.2):
                break
            entry, (own_centre, own_spread) = self._entries[index], self._moments[index]
            sources = even_points(with_shortcuts(entry.matrices), int(figure.extent / 2) + 1)[0]
            fits = []
            for mirror, row in zip((1, -1), likeness[index], strict=True):
                if row.max() > best[index] - 0.05:
                    turns = orthogonal(2 * np.pi / TURNS * (row.argmax() + np.linspace(-2, 2, 25)), mirror)
                    views = pinned(spread @ turns @ np.linalg.inv(own_spread), own_centre, centre)
                    view = views[
                        figure.nearest.distances(moved(views, sources[:: len(sources) // 800 + 1])).mean(1).argmin()
                    ]
                    fit = polish.as_collage(figure, np.eye(3)[None], 8, moved(view, sources))
                    fits.append((fit.misfit * (1 + 0.2 * (mirror > 0)), fit.matrices[0] @ view))
            misfit, view = min(fits, key=lambda fit: fit[0])
            yield entry, view, misfit


def aligned_view(figure: PointSet, entry: Affine, view: Matrix) -> Matrix:
    sources = even_points(with_shortcuts(seen_through(view, entry.matrices)), int(figure.extent / CELL) + 1)[0]
    return aligned(figure, np.eye(3)[None], sources)[0] @ view


def _evenly(pixels: Points) -> Points:
    """Thinned on a grid that any view of the figure shares, so that thick and thin lines weigh the same."""
    centre, spread = moments(pixels)
    return thinned((pixels - centre) @ np.linalg.inv(spread).T, _GRID) @ spread.T + centre


def _histogram(points: Points, centre: np.ndarray, spread: np.ndarray) -> Float[np.ndarray, "ring turn"]:
    """The polar histogram, less most of each ring's mean."""
    places = (points - centre) @ np.linalg.inv(spread).T @ [1, 1j]
    rings = np.minimum(abs(places) / _RING_WIDTH, _RINGS - 1).astype(int)
    turns = (np.angle(places) * TURNS / (2 * np.pi) + TURNS).astype(int) % TURNS
    counts = np.bincount(rings * TURNS + turns, minlength=_RINGS * TURNS).reshape(_RINGS, TURNS)
    # Per unit of area, and weighted by it.
    histogram = blur(np.tile(counts, 3).astype(float), 0.9)[:, TURNS:-TURNS] / np.sqrt(np.arange(_RINGS) + 0.5)[:, None]
    return histogram - 0.7 * histogram.mean(1, keepdims=True)
