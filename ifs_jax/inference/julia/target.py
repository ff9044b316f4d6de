"""The picture, and how badly a candidate explains it.

If a candidate is right, pixels with the same escape count have the same colour, whatever the palette. So the misfit is
the share of colour variance that remains within those groups.
"""

import dataclasses

import cv2
import numba
import numpy as np
from jaxtyping import Float, Int
from PIL import Image

from ifs_jax.inference.imaging import blur
from ifs_jax.inference.julia.view import Vectors, to_rows
from ifs_jax.parallel import thread_map
from ifs_jax.systems.escape import escape_counts
from ifs_jax.systems.julia import frame_points

_LARGEST_SIDE = 1024
POPULATION = 16
_VALUES_PER_CALL = 32_768
SHADES_PER_COUNT = 4


class Target:
    def __init__(self, picture: Image.Image) -> None:
        self.aspect = picture.width / picture.height
        # Whole pixels are picked, not averaged: a blend of two bands' colours belongs to neither.
        stride = -(-max(picture.size) // _LARGEST_SIDE)
        pixels = np.asarray(picture)[::stride, ::stride]
        self.colours = pixels.astype(np.float32)
        rows, columns = np.arange(0, picture.height, stride), np.arange(0, picture.width, stride)
        self.points = frame_points(rows[:, None], columns, picture.height, picture.width)

        grey = cv2.cvtColor(np.ascontiguousarray(pixels), cv2.COLOR_RGB2GRAY)
        shares = np.bincount(grey.ravel(), minlength=256) / grey.size
        # Brightness by rank gives wide, dark bands their say beside a bright core.
        rank = (np.cumsum(shares) - shares / 2).astype(np.float32)[grey]
        spread = np.sqrt(np.square(cv2.meanStdDev(self.colours)[1]).sum())
        self.features = np.dstack([self.colours / float(spread + 1e-6), rank * (0.5 / (rank.std() + 0.1))])
        contrast = cv2.morphologyEx(self.features, cv2.MORPH_GRADIENT, np.ones((3, 3))) @ np.ones(4, np.float32)
        self._edges = np.sqrt(contrast) / np.sqrt(shares[grey].astype(np.float32) + 0.002) ** 0.5

    def sample(self, count: int, reach: float, depth: int, rng: np.random.Generator) -> "Misfit":
        """Pixels mostly within `reach` (a share of the picture) of an edge, since only edges move with c."""
        sigma = reach * max(self._edges.shape)
        weights = self._edges if sigma < 0.5 else cv2.blur(self._edges, (2 * round(1.5 * sigma) + 1,) * 2)
        cumulative = np.cumsum(np.maximum(weights, 0) + (0.05 + 10 * reach) * weights.mean() + 1e-9, dtype=float)
        chosen = np.searchsorted(cumulative, (np.arange(count) + rng.random(count)) * (cumulative[-1] / count))
        features = self.features.reshape(-1, 4)[chosen]
        features -= features.mean(0)
        features /= np.linalg.norm(features) + 1e-9
        return Misfit(np.ascontiguousarray(self.points[:, chosen]), features, depth)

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


@dataclasses.dataclass(frozen=True)
class Misfit:
    """Called with candidates, it gives each one's unexplained share: 0 is perfect, and 1 no better than chance."""

    points: Float[np.ndarray, "2 point"]
    features: Float[np.ndarray, "point 4"]
    depth: int
    smooth: bool = False

    def __call__(self, vectors: Vectors) -> Float[np.ndarray, " candidate"]:
        batch = max(_VALUES_PER_CALL // len(self.features), POPULATION)
        rows = to_rows(vectors)
        rows = np.resize(rows, (-(-len(rows) // batch), batch, rows.shape[1]))
        shades = SHADES_PER_COUNT if self.smooth else 1
        groups = _groups(self.depth * shades, len(self.features))

        def misfits(chunk: np.ndarray) -> np.ndarray:
            counts = np.asarray(escape_counts(chunk, self.points, self.depth, self.smooth))
            return _unexplained(counts, shades, groups, self.features)

        results = (thread_map if len(rows) > 2 else map)(misfits, rows)
        return np.concatenate(list(results))[: len(vectors)]


def _groups(levels: int, points: int) -> Int[np.ndarray, " level"]:
    """Deep counts are rare and erratic, so they share groups, the more so the fewer points there are."""
    own, level = points // 32, np.arange(levels + 1)
    groups = np.minimum(level, own + own / 2 * np.log(np.maximum(level, own) / own)).astype(np.int64)
    groups[-1] = groups[-2] + 1
    return groups


@numba.njit(cache=True, nogil=True, fastmath=True)
def _unexplained(
    counts: Float[np.ndarray, "candidate point"],
    shades: int,
    groups: Int[np.ndarray, " level"],
    features: Float[np.ndarray, "point 4"],
) -> Float[np.ndarray, " candidate"]:
    """`features` have zero mean and a total square of 1."""
    points, misfits = len(features), np.empty(len(counts))
    sums = np.empty((groups[-1] + 1, 5))
    for candidate in range(len(counts)):
        sums[:] = 0
        for point in range(points):
            group = np.uint64(groups[np.uint64(counts[candidate, point] * shades)])
            for channel in range(4):
                sums[group, channel] += features[point, channel]
            sums[group, 4] += 1
        explained, used = 0.0, 0
        for red, green, blue, rank, members in sums:
            if members:
                explained += (red * red + green * green + blue * blue + rank * rank) / members
                used += 1
        # More groups explain more by chance alone.
        misfits[candidate] = max(1 - explained, 0.0) * points / (points - used)
    return misfits
