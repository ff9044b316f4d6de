"""A picture prepared for the Julia search: its colours, its edges and its symmetry."""

import functools

import cv2
import numpy as np
from jaxtyping import Float
from PIL import Image

from ifs_jax.inference.imaging import blur
from ifs_jax.inference.julia.misfit import Misfit
from ifs_jax.systems.julia import FRAME_EDGE, frame_points

_LARGEST_SIDE = 1024


class Target:
    def __init__(self, picture: Image.Image) -> None:
        self.aspect = picture.width / picture.height
        self.pixel = 2 * FRAME_EDGE / min(picture.size)
        # Whole pixels are picked, not averaged: a blend of two bands' colours belongs to neither.
        stride = -(-max(picture.size) // _LARGEST_SIDE)
        pixels = np.asarray(picture)[::stride, ::stride]
        self.colours = pixels.astype(np.float32)
        rows, columns = np.arange(0, picture.height, stride), np.arange(0, picture.width, stride)
        self.points = frame_points(rows[:, None], columns, picture.height, picture.width)

        grey = cv2.cvtColor(np.ascontiguousarray(pixels), cv2.COLOR_RGB2GRAY).astype(np.uint8)
        shares = np.bincount(grey.ravel(), minlength=256) / grey.size
        # Brightness by rank gives wide, dark bands their say beside a bright core.
        rank = (np.cumsum(shares) - shares / 2).astype(np.float32)[grey]
        spread = np.sqrt(np.square(cv2.meanStdDev(self.colours)[1]).sum())
        self.features = np.dstack([self.colours / float(spread + 1e-6), rank * (0.5 / (rank.std() + 0.1))])
        contrast = cv2.morphologyEx(self.features, cv2.MORPH_GRADIENT, np.ones((3, 3))) @ np.ones(4, np.float32)
        self._edges = np.sqrt(contrast) / np.sqrt(shares[grey].astype(np.float32) + 0.002) ** 0.5

    @functools.cached_property
    def texture(self) -> Float[np.ndarray, "height width 4"]:
        """Features that say how busy the picture is nearby. That rises towards the set whatever the colouring."""
        sigma = max(self._edges.shape) / 250
        busy = cv2.morphologyEx(self.colours, cv2.MORPH_GRADIENT, np.ones((3, 3))) @ np.ones(3, np.float32)
        layers = np.dstack([np.sqrt(blur(busy, sigma)), np.sqrt(blur(busy, 3 * sigma))])
        return np.dstack([layers, layers])

    def sample(self, count: int, reach: float, depth: int, rng: np.random.Generator, texture: bool = False) -> Misfit:
        """Pixels mostly within `reach` (a share of the picture) of an edge, since only edges move with c."""
        sigma = reach * max(self._edges.shape)
        weights = self._edges if sigma < 0.5 else cv2.blur(self._edges, (2 * round(1.5 * sigma) + 1,) * 2)
        cumulative = np.cumsum(np.maximum(weights, 0) + (0.05 + 10 * reach) * weights.mean() + 1e-9, dtype=float)
        chosen = np.searchsorted(cumulative, (np.arange(count) + rng.random(count)) * (cumulative[-1] / count))
        features = (self.texture if texture else self.features).reshape(-1, 4)[chosen]
        return Misfit(np.ascontiguousarray(self.points[:, chosen]), features, self.pixel, depth)

    @functools.cached_property
    def centre_of_symmetry(self) -> tuple[float, float]:
        """The point about which a half turn best preserves the picture, as it does every Julia set about z = 0."""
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
        (left, top), (right, bottom) = self.points[:, 0], self.points[:, -1]
        return float(left + (right - left) * (column + 1) / (size[1] + 1)), float(
            top + (bottom - top) * (row + 1) / (size[0] + 1)
        )
