"""Finds catalogue entries in a figure, under any affine change of view.

Giving both unit covariance leaves only a rotation and a mirroring, and a polar histogram finds those.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from jaxtyping import Complex

from ifs_jax.families.affine.attractor import Matrix, Points, even_points, moved, seen_through, with_shortcuts
from ifs_jax.families.affine.search import polish
from ifs_jax.families.affine.search.alignment import CELL, aligned
from ifs_jax.families.affine.search.nearest import thinned
from ifs_jax.families.affine.search.point_set import PointSet, moments
from ifs_jax.families.affine.search.starts import orthogonal, pinned
from ifs_jax.families.affine.system import Affine
from ifs_jax.pictures.imaging import blur

_CELLS = 256
# In standard deviations of the figure.
_GRID = 0.035
_RINGS, _RING_WIDTH, _TURNS = 24, 0.13, 120
_LEAST_LIKENESS = 0.55


class Classics:
    def __init__(self, entries: Sequence[Affine]) -> None:
        self._entries, self._moments, spectra = entries, [], []
        for entry in entries:
            points = even_points(with_shortcuts(entry.matrices), _CELLS)[0]
            scale = _CELLS / max(float(np.ptp(points, axis=0).max()), 1e-12)
            points = _evenly(scale * points)
            centre, spread = moments(points)
            self._moments.append((centre / scale, spread / scale))
            spectra.append(_spectrum(points, centre, spread))
        self._spectra = np.reshape(spectra, (len(entries), _RINGS, _TURNS // 2 + 1))

    def fitted(self, figure: PointSet, count: int) -> Iterator[tuple[Affine, Matrix, float]]:
        """The `count` likeliest entries, each with its view and its misfit."""
        points = _evenly(figure.filled)
        centre, spread = moments(points)
        own = _spectrum(points, centre, spread)
        likeness = np.stack([np.fft.irfft((own * form).sum(1)) for form in (self._spectra.conj(), self._spectra)], 1)
        # Rows count downwards, so a mirror image in this plane is the entry as it is usually shown.
        likeness[:, 1] += 0.01 + 0.01 * np.cos(2 * np.pi / _TURNS * np.arange(_TURNS))
        best = likeness.max((1, 2), initial=0)
        for index in np.argsort(-best)[:count]:
            if best[index] < max(_LEAST_LIKENESS, best.max() - 0.2):
                break
            entry, (own_centre, own_spread) = self._entries[index], self._moments[index]
            sources = even_points(with_shortcuts(entry.matrices), int(figure.extent / 2) + 1)[0]
            fits = []
            for mirror, row in zip((1, -1), likeness[index], strict=True):
                if row.max() > best[index] - 0.05:
                    turns = orthogonal(2 * np.pi / _TURNS * (row.argmax() + np.linspace(-2, 2, 25)), mirror)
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


def _spectrum(points: Points, centre: np.ndarray, spread: np.ndarray) -> Complex[np.ndarray, "ring harmonic"]:
    """Of the polar histogram less its mean, at unit length."""
    places = (points - centre) @ np.linalg.inv(spread).T @ [1, 1j]
    rings = np.minimum(abs(places) / _RING_WIDTH, _RINGS - 1).astype(int)
    turns = (np.angle(places) * _TURNS / (2 * np.pi) + _TURNS).astype(int) % _TURNS
    counts = np.bincount(rings * _TURNS + turns, minlength=_RINGS * _TURNS).reshape(_RINGS, _TURNS)
    # Per unit of area, and weighted by it.
    histogram = (
        blur(np.tile(counts, 3).astype(float), 0.9)[:, _TURNS:-_TURNS] / np.sqrt(np.arange(_RINGS) + 0.5)[:, None]
    )
    histogram -= 0.7 * histogram.mean(1, keepdims=True)
    return np.fft.rfft(histogram / np.linalg.norm(histogram))
