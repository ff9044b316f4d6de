"""Julia sets of z -> z^2 + c: the system, its view of the plane, and its picture."""

import functools
from typing import Annotated, Literal

import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image, ImageColor
from pydantic import Field
from pydantic.dataclasses import dataclass

from ifs_jax.systems.escape import escape_counts
from ifs_jax.systems.fields import STRICT, Colour, Point, Positive, frame_shape

MAX_ITERATIONS = 100_000
# The paper puts the outermost pixel centres of a 512 px frame at +-1, so the frame's edge is a little further out.
FRAME_EDGE = 512 / 511
# The paper's grid sits one row above the origin.
PAPER_OFFSET = 2j / 511
# One fixed length, so that no picture size compiles anything; short enough for the loop's state to stay in cache.
_CHUNK = 32_768


@dataclass(frozen=True, config=STRICT)
class Julia:
    """The defaults give the paper's look. docs/formats.md describes each field."""

    c: Point
    iterations: Annotated[int, Field(ge=1, le=MAX_ITERATIONS)] = 100
    zoom: Positive = 0.65
    centre: Point | None = None
    rotation: float = 0.0
    stretch: Positive = 1.0
    aspect: Positive = 1.0
    escape_radius: Annotated[float, Field(ge=1, le=1e9)] = 2.0
    smooth: bool = False
    palette: Annotated[tuple[Colour, ...], Field(min_length=1)] | None = None
    iterations_at_least: int | None = None
    family: Literal["julia"] = "julia"

    @property
    def view_centre(self) -> complex:
        return PAPER_OFFSET / self.zoom if self.centre is None else self.centre

    def picture(self, size: int) -> Image.Image:
        return Image.fromarray(self.colours(self.counts(*frame_shape(size, self.aspect))))

    def colours(self, counts: Float[np.ndarray, "*pixel"]) -> UInt8[np.ndarray, "*pixel 3"]:
        if self.palette is None:
            return paper_shades(counts)
        return shade(counts, np.array([ImageColor.getrgb(colour) for colour in self.palette]), self.iterations)

    def counts(self, height: int, width: int) -> Float[np.ndarray, "height width"]:
        return self.counts_at(_grid(height, width)).reshape(height, width)

    def counts_at(self, points: Float[np.ndarray, "2 point"]) -> Float[np.ndarray, " point"]:
        """Escape counts at frame coordinates (see `frame_points`)."""
        row = kernel_rows(self.c, self.zoom, self.view_centre, self.rotation, self.stretch, self.escape_radius)
        total = points.shape[1]
        counts = np.empty(total, np.float32)
        for start in range(0, total, _CHUNK):
            chunk = points[:, start : start + _CHUNK]
            length = chunk.shape[1]
            if length < _CHUNK:
                chunk = np.pad(chunk, ((0, 0), (0, _CHUNK - length)))
            counts[start : start + length] = np.asarray(escape_counts(row, chunk, self.iterations, self.smooth))[
                0, :length
            ]
        return counts


def kernel_rows(
    c: complex | np.ndarray,
    zoom: float | np.ndarray,
    centre: complex | np.ndarray,
    rotation: float | np.ndarray,
    stretch: float | np.ndarray,
    radius: float | np.ndarray,
) -> Float[np.ndarray, "system 9"]:
    """Rows for `escape_counts`. Each argument is one value, or one for each system."""
    up = 1j * np.exp(-1j * np.radians(rotation)) / zoom
    right = -1j * up / stretch
    columns = (right.real, up.real, centre.real, right.imag, up.imag, centre.imag, c.real, c.imag, radius)
    return np.stack(np.broadcast_arrays(*columns), -1).reshape(-1, 9).astype(np.float32)


def frame_points(
    rows: Float[np.ndarray, " point"], columns: Float[np.ndarray, " point"], height: int, width: int
) -> Float[np.ndarray, "2 point"]:
    """Pixel positions as (right, up) from the frame's middle; the shorter side spans +-FRAME_EDGE."""
    pixel = 2 * FRAME_EDGE / min(height, width)
    right, up = (columns - (width - 1) / 2) * pixel, ((height - 1) / 2 - rows) * pixel
    return np.stack(np.broadcast_arrays(right.astype(np.float32), up.astype(np.float32))).reshape(2, -1)


@functools.lru_cache(maxsize=1)
def _grid(height: int, width: int) -> Float[np.ndarray, "2 point"]:
    return frame_points(np.arange(height)[:, None], np.arange(width), height, width)


def shade(
    counts: Float[np.ndarray, "*pixel"], colours: Float[np.ndarray, "colour 3"], iterations: int
) -> UInt8[np.ndarray, "*pixel 3"]:
    """Spreads `colours` evenly over counts 0 to `iterations`, and blends between them."""
    per_count = max(1, 16_384 // iterations)
    stops = np.linspace(0, iterations, len(colours))
    levels = np.arange(iterations * per_count + 1) / per_count
    table = np.stack([np.interp(levels, stops, channel) for channel in colours.T], -1).round().astype(np.uint8)
    return table.take((counts * per_count).astype(np.int32), axis=0)


def paper_shades(counts: Float[np.ndarray, "*pixel"]) -> UInt8[np.ndarray, "*pixel 3"]:
    """Cubehelix, from the picture's own lowest count to its highest."""
    lowest, span = counts.min(), max(np.ptp(counts), 1)
    return cubehelix().take(((counts - lowest) * 256 / span).astype(np.int32), axis=0, mode="clip")


@functools.cache
def cubehelix() -> UInt8[np.ndarray, "256 3"]:
    """Green's (2011) colour scheme with its usual settings: start 0.5, -1.5 turns, hue 1."""
    grey = np.linspace(0, 1, 256)[:, None]
    phase = 2 * np.pi * (0.5 / 3 - 1.5 * grey)
    helix = np.cos(phase) * [-0.14861, -0.29227, 1.97294] + np.sin(phase) * [1.78277, -0.90649, 0.0]
    return (np.clip(grey + grey * (1 - grey) / 2 * helix, 0, 1) * 255).astype(np.uint8)


def sample_julia(rng: np.random.Generator) -> Julia:
    """One draw from the paper's distribution."""
    return Julia(complex(*rng.uniform(-1, 1, 2)), int(rng.integers(10, 31)), rng.uniform(0.5, 1.5))
