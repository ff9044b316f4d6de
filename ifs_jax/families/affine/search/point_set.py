"""A picture's ink as the set of points that an attractor should be."""

import copy
import functools
from collections.abc import Iterator

import cv2
import numpy as np
from jaxtyping import Bool, Float
from scipy.spatial import KDTree

from ifs_jax.families.affine.attractor import Matrix, Points
from ifs_jax.families.affine.search.nearest import Nearest, pixels_of, thinned
from ifs_jax.families.affine.stamping import disc
from ifs_jax.pictures.foreground import Foreground, Separation, reduced
from ifs_jax.systems.fields import Plane

Mask = Bool[np.ndarray, "height width"]

# Ink is read at up to twice the size at which it is searched, margins included.
_LARGEST_EXTENT, SIDE = 1140, 640
_USUAL_EXTENT = 480
_WIDEST_DOT = 0.018
_FEWEST_CORNERS = 80
_GRAINS, _REACH = (2, 5), 0.65
_SQUARE = np.ones((3, 3), np.uint8)


class PointSet:
    """Its plane is that of `amounts`: (column, row), with a pixel reaching from one whole number to the next."""

    def __init__(self, marks: Foreground) -> None:
        self.marks = marks
        factor = min((SIDE - 1) / max(marks.inked.shape), 1)
        self.amounts: Plane = reduced(marks.amounts, factor)
        self.shape = (self.amounts.shape[0], self.amounts.shape[1])
        scale = 1 / (factor * marks.reduction)
        self.to_picture: Matrix = np.array([[scale, 0, marks.corner.real], [0, scale, marks.corner.imag], [0, 0, 1]])

        left, top, side = factor * np.array(marks.paper_frame)
        # From the frame in which the network sees the ink.
        self.from_paper_frame: Matrix = np.array(
            [[side / 2, 0, left + side / 2], [0, -side / 2, top + side / 2], [0, 0, 1]]
        )

        inked = _without_outliers(marks.inked)
        dot = _dot_diameter(inked, marks.amounts)
        core = cv2.erode(inked.view(np.uint8), disc(dot)).view(bool)
        # The diameter of the dots that the picture is drawn with, in this plane's pixels.
        self.dot = dot * factor
        # Both have one point to a pixel. With wide dots, `points` are their centres.
        self.points = thinned(factor * centres(core), 1)
        self.ink = thinned(factor * centres(inked), 1) if dot > 1 else self.points
        # Without the fringe that anti-aliasing gives to heavy ink.
        is_firm = inked & (marks.amounts > 0.5 * cv2.dilate(marks.amounts, _SQUARE))
        self.firm_ink = thinned(factor * centres(is_firm), 1)
        self.extent = max(float(np.ptp(self.points, axis=0).max()), 1.0)
        # Lengths that should grow with the figure are multiples of this.
        self.unit = max(self.extent / _USUAL_EXTENT, 0.4)
        # The radius of the gaps between a cloud's points that count as ink.
        self.grain = 0.0

    def views(self) -> Iterator["PointSet"]:
        """The figure as it is and, if it may be a sparse cloud, with finer and with coarser gaps filled in."""
        yield (last := self)
        for grain in _GRAINS:
            view = copy.copy(self)
            for name, member in vars(PointSet).items():
                if isinstance(member, functools.cached_property):
                    vars(view).pop(name, None)
            view.grain = max(grain * self.unit, 1.5)
            if view.mask.sum() > 1.3 * last.mask.sum():
                yield (last := view)

    @functools.cached_property
    def mask(self) -> Mask:
        mask = mask_of(self.points, self.shape)
        if not self.grain:
            return mask
        # Where a cloud is thin, each point stands for the ground out to its neighbours.
        gaps = KDTree(self.points).query(self.points, [4])[0][:, 0].clip(0, 4 * self.grain)
        nearest, places = Nearest(self.points, self.shape), centres(np.ones(self.shape, bool))
        mask |= (nearest.distances(places) < _REACH * gaps[nearest.indices(places)] - 0.5).reshape(self.shape)
        closed = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, disc(2 * self.grain), borderValue=(0,))
        return mask | closed.view(bool)

    @functools.cached_property
    def is_plain(self) -> bool:
        return not is_intricate(mask_of(self.ink, self.shape))

    @functools.cached_property
    def filled(self) -> Points:
        return centres(self.mask) if self.grain else self.points

    @functools.cached_property
    def nearest(self) -> Nearest:
        return Nearest(self.filled, self.shape)

    @functools.cached_property
    def nearest_ink(self) -> Nearest:
        return Nearest(self.ink, self.shape)

    @functools.cached_property
    def moments(self) -> tuple[Float[np.ndarray, " 2"], Float[np.ndarray, "2 2"]]:
        return moments(self.filled)

    @property
    def centre(self) -> Float[np.ndarray, " 2"]:
        return self.moments[0]

    @property
    def spread(self) -> Float[np.ndarray, "2 2"]:
        return self.moments[1]

    @functools.cached_property
    def edge(self) -> Points:
        """In a solid figure, only these say anything about the maps."""
        return self.filled[edge_of(self.mask).take(pixels_of(self.filled, self.shape))]

    @functools.cached_property
    def landmarks(self) -> Points:
        """Points of the edge, ordered so that any number of the first are spread evenly."""
        return spread_out(self.edge, 256)

    @functools.cached_property
    def sites(self) -> Points:
        """What maps have to cover: the edge closely, and the inside loosely."""
        return np.concatenate([thinned(self.edge, 4 * self.unit), thinned(self.filled, 9 * self.unit)])

    @functools.cached_property
    def sources(self) -> Points:
        """Enough points to stand for the whole figure in a collage."""
        return np.concatenate([thinned(self.edge, 2 * self.unit), thinned(self.filled, 3.5 * self.unit)])


def point_sets_in(separation: Separation) -> list[PointSet]:
    """Mostly one. A carpet that fills the frame leaves its own colour at the edge, so then either may be the ink."""
    marks, picture = Foreground(separation, _LARGEST_EXTENT), separation.picture
    is_other, band = marks.distances > marks.distances.max() / 2, max(min(picture.size) // 20, 1)
    if min(side.mean() for side in (is_other[:band], is_other[-band:], is_other[:, :band], is_other[:, -band:])) < 0.05:
        return [PointSet(marks)]
    colour = np.median(np.asarray(picture)[is_other][::7], axis=0).round()
    if abs(colour - marks.background).max() < 8:
        return [PointSet(marks)]
    return [PointSet(Foreground(Separation(picture, colour), _LARGEST_EXTENT)), PointSet(marks)]


def centres(mask: Mask) -> Points:
    return cv2.findNonZero(mask.view(np.uint8)).reshape(-1, 2) + 0.5


def mask_of(points: Points, shape: tuple[int, int]) -> Mask:
    mask = np.zeros(shape, bool)
    mask.ravel()[pixels_of(points, shape)] = True
    return mask


def edge_of(mask: Mask) -> Mask:
    return mask & ~cv2.erode(mask.view(np.uint8), _SQUARE, borderValue=(0,)).view(bool)


def spread_out(points: Points, count: int) -> Points:
    """Each the farthest from those before it, so that tips and corners come first."""
    places = points[:: len(points) // 4000 + 1] @ [1, 1j]
    gaps, chosen = 1e3 * abs(places - places.mean()) + 1e3, []
    for _ in range(count):
        chosen.append(places[gaps.argmax()])
        gaps = np.minimum(gaps, abs(places - chosen[-1]))
    return np.array(chosen).view(float).reshape(-1, 2)


def moments(points: Points) -> tuple[Float[np.ndarray, " 2"], Float[np.ndarray, "2 2"]]:
    """The mean, and a square root of the covariance of the points' pixels."""
    centred = points - points.mean(0)
    return points.mean(0), np.linalg.cholesky(centred.T @ centred / len(points) + np.eye(2) / 12)


def is_intricate(mask: Mask) -> bool:
    """False for a polygon, a letter or a smooth curve. Maps can draw some of these, but they are no fractals."""
    outlines, _ = cv2.findContours(cv2.dilate(mask.view(np.uint8), disc(2)), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return sum(len(cv2.approxPolyDP(outline, 1.5, True)) for outline in outlines) >= _FEWEST_CORNERS


def _dot_diameter(inked: Mask, amounts: Plane) -> int:
    """Of the widest disc that all the ink is made of, if the figure is drawn in dots and is no solid shape."""
    ink, edge = inked.view(np.uint8), np.count_nonzero(edge_of(inked))
    depths = cv2.distanceTransform(ink, cv2.DIST_L2, 5)
    thinnest = round(2 * float(np.quantile(depths[inked & (depths == cv2.dilate(depths, _SQUARE))], 0.15)) - 1)
    if thinnest > _WIDEST_DOT * max(inked.shape) or inked.sum() > 4 * thinnest * edge or not is_intricate(inked):
        return 1
    # Anti-aliased dots are ragged, and fail a little early.
    allowance = 2 if np.quantile(amounts[edge_of(inked)], 0.2) < 0.8 else 0
    for diameter in range(2, thinnest + 1 - allowance):
        if (
            np.count_nonzero(ink > cv2.morphologyEx(ink, cv2.MORPH_OPEN, disc(diameter)))
            > (0.04 if allowance else 0.01) * edge
        ):
            return diameter - 1 + allowance
    return max(thinnest, 1)


def _without_outliers(inked: Mask) -> Mask:
    """A chaos game that starts off the attractor leaves a few dots on its way there. They would spoil the hull."""
    side = max(inked.shape) // 24 * 2 + 1
    company = cv2.boxFilter(inked.astype(np.float32), -1, (side, side), normalize=False)
    kept = inked & (company > min(12, 0.01 * float(np.median(company[inked]))) + 1.5)
    return kept if kept.sum() > 0.99 * inked.sum() else inked
