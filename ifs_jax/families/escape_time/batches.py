"""Runs the escape-time loop on any number of points, in calls of a few fixed shapes, so that little is compiled."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import jax
import numpy as np
from jaxtyping import Float

# It takes rows, points and a depth. The first of its outputs is the count.
Kernel = Callable[..., jax.Array]

# The long chunk saves calls, and the short one padding. XLA is twenty times slower on a length that is odd.
_LONG_CHUNK, CHUNK = 262_144, 32_768
_LANES = 128
# Most points escape early, so only those left after each of these depths are followed further.
_STAGES = (64, 512, 4096)


def on_one_view(
    kernel: Kernel,
    row: Float[np.ndarray, "1 column"],
    points: Float[np.ndarray, "2 point"],
    depth: int,
    stages: Sequence[int] = _STAGES,
) -> Float[np.ndarray, "output point"]:
    def run(points: np.ndarray, depth: int) -> np.ndarray:
        with jax.enable_x64(row.dtype == np.float64):
            # All are under way before the first is waited for.
            parts = [kernel(row, (u, v), depth) for u, v in _chunks(points)]
        outputs = [np.asarray(part).reshape(-1, part.shape[-1]) for part in parts]
        return (np.concatenate(outputs, 1) if len(outputs) > 1 else outputs[0])[:, : points.shape[1]]

    depths = [stage for stage in stages if 2 * stage < depth and points.shape[1] > CHUNK] + [depth]
    outputs = run(points, depths[0])
    for reached, further in itertools.pairwise(depths):
        if len(left := np.flatnonzero(outputs[0] >= reached)):
            outputs = np.require(outputs, requirements="W")
            outputs[:, left] = run(points.take(left, 1), further)
    return outputs


class Sites:
    """The same points, a multiple of 128, as seen in each of many views."""

    def __init__(self, points: Float[np.ndarray, "2 point"]) -> None:
        self.count = points.shape[1]
        self.views_per_call = max(CHUNK // self.count, 1)
        calls = -(-self.count // CHUNK)
        self._calls = np.stack([np.resize(axis, (calls, CHUNK // _LANES, _LANES)) for axis in points], 1)

    def run(self, kernel: Kernel, rows: Float[np.ndarray, "view column"], depth: int) -> np.ndarray:
        """The kernel's outputs, with the last two axes for view and point. It takes up to `views_per_call` rows."""
        own = np.resize(rows.repeat(self.count // _LANES, 0), (len(self._calls), CHUNK // _LANES, rows.shape[1]))
        with jax.enable_x64(rows.dtype == np.float64):
            parts = [kernel(some, points, depth) for some, points in zip(own, self._calls, strict=True)]
        outputs = np.concatenate(parts, -2, dtype=np.float32)[..., : len(rows) * self.count // _LANES, :]
        return outputs.reshape(*outputs.shape[:-2], len(rows), self.count)


def _chunks(points: Float[np.ndarray, "2 point"]) -> Iterator[Float[np.ndarray, "2 length"]]:
    while count := points.shape[1]:
        length = _LONG_CHUNK if count >= _LONG_CHUNK else CHUNK
        yield points[:, :length] if count >= length else np.pad(points, ((0, 0), (0, length - count)))
        points = points[:, length:]
