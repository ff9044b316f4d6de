"""Whether an attractor really is the figure.

Shares of pixels flatter a solid shape, most of which any wrong fern covers too. So what lies astray is counted against
what would lie astray if the attractor were shifted by a few pixels, which only outlines and holes add to.
"""

import dataclasses
import functools

import cv2
import numpy as np
from jaxtyping import Float

from ifs_jax.families.affine.attractor import Matrices, Points, as_rows, chaos_game, even_points, with_shortcuts
from ifs_jax.families.affine.search.nearest import Nearest, thinned
from ifs_jax.families.affine.search.point_set import PointSet, centres, is_intricate, mask_of
from ifs_jax.families.affine.search.shading import DensityFit, fit_shading
from ifs_jax.families.affine.search.starts import orthogonal
from ifs_jax.families.affine.stamping import disc
from ifs_jax.families.affine.system import Affine, frame_to_pixels
from ifs_jax.pictures.imaging import detail_correlation
from ifs_jax.systems.fields import Plane

MOST_STRAY = 0.02
# Free maps can wrap a thin cloud in many ways, so it must show most of their attractor. A classic has only its view.
_MOST_BARE = 0.2
# How far a point may be from its counterpart, as a share of the figure.
_TOLERANCE = 0.0034
# In pixels: half a pixel's diagonal, and about the gap between the attractor's sampled points.
_LEAST_TOLERANCE = 1.1
# The shift that has to spoil the fit is this many pixels more.
_SHIFT = 2.2
# In pixels. The second is the deviation across a slender figure, which must grow with the dots that blur it.
_SMALLEST_EXTENT, _THINNEST = 140, 7
# A cloud says less about the outline, so its texture has to agree better.
_LEAST_LIKENESS, _LEAST_CLOUD_LIKENESS = 0.8, 0.92
_FEWEST_WITNESSES, _FEWEST_SPECKS = 150, 5
_MOST_PIECES = 20_000
_MOST_CLOUD_POINTS = 1_500_000


class AttractorCheck:
    """Maps in the figure's plane, drawn in the way that comes closest: whole, as a cloud, or to a finite depth."""

    def __init__(self, figure: PointSet, matrices: Matrices, is_classic: bool = False) -> None:
        self._most_bare = np.inf if is_classic else _MOST_BARE
        self.figure, self.matrices = figure, matrices
        self._nearest_ink = figure.nearest_ink
        # A slender figure may be a stretched one, so what is small along it is large across it.
        self._narrowness = float(np.linalg.norm(figure.spread, -2))
        self._tolerance = max(_TOLERANCE * min(figure.extent, 11 * self._narrowness), _LEAST_TOLERANCE)
        self._points = even_points(with_shortcuts(matrices), int(3 * figure.extent / self._tolerance) + 1)[0]

    @functools.cached_property
    def matches(self) -> bool:
        figure = self.figure
        is_clear = figure.extent >= _SMALLEST_EXTENT and self._narrowness >= _THINNEST * (1 + max(figure.dot, 1))
        if not is_clear or self.surplus > self._most_bare or (self.undrawn > MOST_STRAY and self.depth is None):
            return False
        return (
            is_intricate(mask_of(self._points, figure.shape))
            and (self.is_whole or (self.is_speckled and self._surplus_in_cloud <= MOST_STRAY))
            and self.likeness >= (_LEAST_LIKENESS if self.is_whole else _LEAST_CLOUD_LIKENESS)
        )

    @property
    def inked(self) -> Plane:
        """The whole attractor, or its pieces, in the picture's own dots."""
        return self._inked(self._pieces(self.depth) if self.depth else self._points)

    @functools.cached_property
    def likeness(self) -> float:
        """The correlation of detail, as a share of what two clouds of one system have. It tells textures apart."""
        figure = self.figure
        ink, sigma = mask_of(figure.ink, figure.shape).astype(np.float32), figure.extent / 300
        if not self.is_whole:
            own, other = map(self._inked, self._clouds)
            return detail_correlation(ink, own, sigma) / max(detail_correlation(other, own, sigma), 0.1)
        return detail_correlation(ink, self.inked, sigma)

    @functools.cached_property
    def undrawn(self) -> float:
        """How much of the ink is off the attractor."""
        return self._undrawn(self._points)

    @functools.cached_property
    def surplus(self) -> float:
        """How much of the attractor is off the ink."""
        return _stray(thinned(self._points, 1), self._nearest_ink, self._tolerance)

    @property
    def is_whole(self) -> bool:
        return self.surplus <= MOST_STRAY

    @functools.cached_property
    def depth(self) -> int | None:
        """The number of rounds, if the picture shows solid pieces whose holes have yet to open."""
        if self.undrawn <= MOST_STRAY or not self.is_whole:
            return None
        for depth in range(int(np.log(_MOST_PIECES) / np.log(max(len(self.matrices), 2))), 1, -1):
            pieces = self._pieces(depth)
            if _stray(pieces, self._nearest_ink, self._tolerance) > MOST_STRAY:
                break
            if self._undrawn(pieces) <= MOST_STRAY:
                return depth
        return None

    @functools.cached_property
    def system(self) -> Affine:
        """Whole, in a frame that is the figure's plane."""
        view = as_rows(np.linalg.inv(frame_to_pixels(*self.figure.shape))[None])[0, :6]
        return Affine(as_rows(self.matrices).tolist(), view=view.tolist())

    @functools.cached_property
    def shading(self) -> DensityFit:
        return fit_shading(self.figure.amounts, as_rows(self.matrices), max(0.3 * self.figure.dot, 0.3), 6)

    def _undrawn(self, points: Points) -> float:
        figure = self.figure
        return _stray(figure.firm_ink, Nearest(points, figure.shape), self._tolerance + max(figure.dot - 1, 0) / 2)

    def _pieces(self, depth: int) -> Points:
        pieces = dataclasses.replace(self.system, iterations=depth).coverage(*self.figure.shape)[0]
        return centres(cv2.erode(pieces, disc(self.figure.dot)) | mask_of(self._points, self.figure.shape))

    def _inked(self, points: Points) -> Plane:
        return cv2.dilate(mask_of(points, self.figure.shape).astype(np.float32), disc(self.figure.dot))

    @functools.cached_property
    def is_speckled(self) -> bool:
        """Whether the ink thins out into lone points, as a cloud does. Lines that stop short of fine twigs do not."""
        masks = mask_of(self.figure.ink, self.figure.shape), self._inked(self._clouds[0]) > 0
        found, expected = (cv2.connectedComponents(mask.view(np.uint8))[0] for mask in masks)
        return found >= max(expected / 10, _FEWEST_SPECKS)

    @functools.cached_property
    def _surplus_in_cloud(self) -> float:
        """How much emptier the picture is than chance would leave a cloud."""
        own, other = self._clouds
        by_chance = Nearest(other, self.figure.shape).distances(own)
        reach = max(float(np.quantile(by_chance, 0.95)), self._tolerance)
        found = self._nearest_ink.distances(own)
        return float(_amounts(found / reach, 1.2).mean() - 1.5 * _amounts(by_chance / reach, 1.2).mean())

    @functools.cached_property
    def _clouds(self) -> list[Points]:
        """Two chaos games that stop when they have inked about as much as the picture has."""
        count, rng = len(self.figure.points) / 4 / max(self.figure.dot, 1) ** 2, np.random.default_rng(0)
        points = chaos_game(self.shading.maps, _MOST_CLOUD_POINTS, rng)[0]
        while (count := 1.3 * count + 1) < _MOST_CLOUD_POINTS / 3:
            if self._inked(points[: int(count)]).sum() >= 0.8 * len(self.figure.ink):
                break
        return [thinned(half[: int(count)], 1) for half in np.split(points, 2)]


def _amounts(distances: Float[np.ndarray, " point"], tolerance: float) -> Float[np.ndarray, " point"]:
    """A point that is far astray counts as several."""
    return np.where(distances > tolerance, np.minimum(distances / tolerance, 3), 0)


def _stray(points: Points, others: Nearest, tolerance: float) -> float:
    sample = points[:: len(points) // 5000 + 1]
    shifts = (tolerance + _SHIFT) * orthogonal(np.arange(6) * np.pi / 3 + 0.2)[:, :1]
    witnesses = _amounts(others.distances(sample + shifts), tolerance).mean() * len(points)
    return (
        float(_amounts(others.distances(points), tolerance).sum() / witnesses)
        if witnesses >= _FEWEST_WITNESSES
        else 1.0
    )
