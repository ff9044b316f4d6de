"""A picture prepared for the escape-time searches: its colours, its edges and its symmetry."""

import functools

import cv2
import numpy as np
from jaxtyping import Float
from PIL import Image

from ifs_jax.families.escape_time.plane import FRAME_EDGE, frame_grid
from ifs_jax.families.escape_time.search import directions
from ifs_jax.families.escape_time.search.directions import Field
from ifs_jax.families.escape_time.search.landmarks import Landmarks, across_octaves
from ifs_jax.families.escape_time.search.misfit import Misfit
from ifs_jax.inference.search import Tally
from ifs_jax.pictures.imaging import background_colour, blur, distance_from
from ifs_jax.pictures.region import Region
from ifs_jax.systems.fields import Plane

_LARGEST_SIDE = 1024
_MOST_INK = 0.25
# The numbers of cells across at which landmarks are sought.
_OCTAVES = (12, 24, 48, 96)
_ORBIT_STEPS_PER_UNIT = 1.43e10


class Target:
    def __init__(self, picture: Image.Image) -> None:
        self.tally = Tally(_ORBIT_STEPS_PER_UNIT)
        self.aspect = picture.width / picture.height
        self.pixel = 2 * FRAME_EDGE / min(picture.size)
        # A pixel, or in a large picture the least shift that shows at a glance.
        self.unit = self.pixel * max(max(picture.size) / 700, 1)
        # Whole pixels are picked, not averaged: a blend of two bands' colours belongs to neither.
        stride = -(-max(picture.size) // _LARGEST_SIDE)
        pixels = np.asarray(picture)[::stride, ::stride]
        self.colours = pixels.astype(np.float32)
        self.grid = frame_grid(picture.height, picture.width, stride)
        self._points, self._pixels = self.grid.reshape(2, -1), np.ascontiguousarray(pixels)

        grey = cv2.cvtColor(self._pixels, cv2.COLOR_RGB2GRAY).astype(np.uint8)
        shares = np.bincount(grey.ravel(), minlength=256) / grey.size
        # Brightness by rank gives wide, dark bands their say beside a bright core.
        rank = (np.cumsum(shares) - shares / 2).astype(np.float32)[grey]
        spread = np.sqrt(np.square(cv2.meanStdDev(self.colours)[1]).sum())
        self.features = np.dstack([self.colours / float(spread + 1e-6), rank * (0.5 / (rank.std() + 0.1))])
        contrast = cv2.morphologyEx(self.features, cv2.MORPH_GRADIENT, np.ones((3, 3))) @ np.ones(4, np.float32)
        self._edges = np.sqrt(contrast) / np.sqrt(shares[grey].astype(np.float32) + 0.002) ** 0.5
        self._fields: dict[float, Field] = {}
        self._cumulative_weights: dict[float, np.ndarray] = {}

    @functools.cached_property
    def texture(self) -> Float[np.ndarray, "height width 4"]:
        """Features that say how busy the picture is nearby. That rises towards the set whatever the colouring."""
        sigma = max(self._edges.shape) / 250
        busy = cv2.morphologyEx(self.colours, cv2.MORPH_GRADIENT, np.ones((3, 3))) @ np.ones(3, np.float32)
        layers = np.dstack([np.sqrt(blur(busy, sigma)), np.sqrt(blur(busy, 3 * sigma))])
        return np.dstack([layers, layers])

    @functools.cached_property
    def outline(self) -> Plane | None:
        """The ink, from 0 to 1, if the picture is thin marks on a plain ground."""
        amounts = distance_from(background_colour(self._pixels, 2), self._pixels).astype(np.float32)
        inked = (amounts > 0.15 * amounts.max()).astype(np.uint8)
        thick = cv2.erode(inked, np.ones((2 * (max(inked.shape) // 150) + 3,) * 2))
        if not 0 < inked.mean() < _MOST_INK or thick.sum() > 0.15 * inked.sum():
            return None
        return np.minimum(amounts / np.quantile(amounts[inked > 0], 0.9), 1).astype(np.float32)

    def directions(self, stretch: float = 1.0) -> Field:
        if stretch not in self._fields:
            self._fields[stretch] = directions.of_picture(self._pixels, stretch)
        return self._fields[stretch]

    def landmarks(self, stretch: float = 1.0) -> Landmarks:
        """In the frame, as it would be without the stretch."""
        field = self.directions(stretch)
        return across_octaves(field, _OCTAVES).scaled(2 * FRAME_EDGE * max(1 / self.aspect, 1) / len(field))

    def sample(self, count: int, reach: float, depth: int, rng: np.random.Generator, texture: bool = False) -> Misfit:
        """Pixels mostly within `reach` (a share of the picture) of an edge, since only edges move with c."""
        if reach not in self._cumulative_weights:
            sigma = reach * max(self._edges.shape)
            weights = self._edges if sigma < 0.5 else cv2.blur(self._edges, (2 * round(1.5 * sigma) + 1,) * 2)
            weights = np.maximum(weights, 0) + (0.05 + 10 * reach) * weights.mean() + 1e-9
            self._cumulative_weights[reach] = np.cumsum(weights, dtype=float)
        cumulative = self._cumulative_weights[reach]
        chosen = np.searchsorted(cumulative, (np.arange(count) + rng.random(count)) * (cumulative[-1] / count))
        features = (self.texture if texture else self.features).reshape(-1, 4)[chosen]
        return Misfit(np.ascontiguousarray(self._points[:, chosen]), features, self.pixel, depth, self.tally)

    @functools.cached_property
    def symmetry(self) -> tuple[complex, float]:
        """The point about which a half turn best preserves the picture, and how well, up to 1.

        Every Julia set has that symmetry about z = 0.
        """
        height, width = self._edges.shape
        factor = min(160 / max(height, width), 1)
        shape = (max(round(width * factor), 2), max(round(height * factor), 2))
        small = blur(cv2.resize(self.features, shape, interpolation=cv2.INTER_AREA), 0.7).astype(float)
        small -= small.mean((0, 1))
        size = (2 * shape[1] - 1, 2 * shape[0] - 1)

        def convolve(first: np.ndarray, second: np.ndarray) -> np.ndarray:
            return np.fft.irfft2(np.fft.rfft2(first, size, (0, 1)) * np.fft.rfft2(second, size, (0, 1)), size, (0, 1))

        ones = np.ones_like(small[..., :1])
        overlap = np.maximum(convolve(ones, ones)[..., 0], 1)
        mean_square = np.square(convolve(small, ones)).sum(-1) / overlap
        variance = convolve(np.square(small).sum(-1, keepdims=True), ones)[..., 0] - mean_square
        agreement = (convolve(small, small).sum(-1) - mean_square) / (variance + 0.02 * np.square(small).sum() + 1e-9)
        row, column = np.unravel_index(np.where(overlap > 0.15 * ones.size, agreement, -1).argmax(), size)
        (left, top), (right, bottom) = self._points[:, 0], self._points[:, -1]
        across, down = (column + 1) / (size[1] + 1), (row + 1) / (size[0] + 1)
        return complex(left + (right - left) * across, top + (bottom - top) * down), float(agreement[row, column])


def target_of(region: Region) -> Target:
    """What `Region.prepared` is given, so that the families share one."""
    return Target(region.picture)
