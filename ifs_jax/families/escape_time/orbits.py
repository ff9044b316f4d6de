"""What can be measured of the orbits that start on a grid, and so be coloured."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

import cv2
import jax
import numpy as np
from jaxtyping import Bool, Complex, Float
from PIL import Image

from ifs_jax.families.escape_time.escape import wide_escape_counts, wide_orbit_ends
from ifs_jax.families.escape_time.plane import Grid, in_frame, on_grid, spacing
from ifs_jax.systems.fields import Plane

Measure = Literal["modulus", "angle", "nearest", "distance", "edge", "dust"]
FAR_REACHING: tuple[Measure, ...] = ("edge", "dust")

# Fixed lengths, so that no picture size compiles anything. The long one saves calls, and the short one padding.
_LONG_CHUNK, _CHUNK = 262_144, 32_768
# Most points escape early, so only those left after each of these depths are followed further.
_STAGES = (64, 512)
_DUST_GENERATIONS = 19
# A speck of dust has a core and a faint halo, in frame units, so that a palette can make it any size in between.
_SPECK = (0.0012, 0.003)


class Orbits:
    """`row` is a kernel row. Each measure is worked out when it is first asked for."""

    def __init__(self, row: Float[np.ndarray, "1 9"], grid: Grid, depth: int, smooth: bool, mandelbrot: bool) -> None:
        self._row, self._grid, self._depth, self._smooth, self._mandelbrot = row, grid, depth, smooth, mandelbrot
        # For a band of a larger picture: that picture's lowest and highest count, and the measures read off it.
        self.extremes: tuple[float, float] | None = None
        self.borrowed: dict[Measure, Plane] = {}

    @functools.cached_property
    def counts(self) -> Plane:
        return self._staged(functools.partial(wide_escape_counts, smooth=self._smooth))[0]

    @property
    def inside(self) -> Bool[np.ndarray, "height width"]:
        return self.counts >= self._depth

    def measure(self, name: Measure) -> Plane:
        """docs/formats.md defines each."""
        if name in self.borrowed:
            return self.borrowed[name]
        if name == "dust":
            return self._dust()
        if name == "edge":
            sides = (cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 5) for side in (self.inside, ~self.inside))
            return _log((np.minimum(sum(sides), 1e6) - 0.5) * spacing(self._grid))
        return measure_ends(name, self._ends, self._row)

    @functools.cached_property
    def _ends(self) -> Float[np.ndarray, "end height width"]:
        return self._staged(wide_orbit_ends)

    def _staged(self, kernel: Callable) -> Float[np.ndarray, "output height width"]:
        """The kernel's first output is the count."""

        def run(points: np.ndarray, depth: int) -> np.ndarray:
            with jax.enable_x64(self._row.dtype == np.float64):
                # All are under way before the first is waited for.
                parts = [kernel(self._row, (u, v), depth, mandelbrot=self._mandelbrot) for u, v in _chunks(points)]
            outputs = [np.asarray(part).reshape(-1, part.shape[-1]) for part in parts]
            return (np.concatenate(outputs, 1) if len(outputs) > 1 else outputs[0])[:, : points.shape[1]]

        points = self._grid.reshape(2, -1)
        depths = [stage for stage in _STAGES if 2 * stage < self._depth and points.shape[1] > _CHUNK] + [self._depth]
        outputs = run(points, depths[0])
        for reached, depth in itertools.pairwise(depths):
            if len(left := np.flatnonzero(outputs[0] >= reached)):
                outputs = np.require(outputs, requirements="W")
                outputs[:, left] = run(points.take(left, 1), depth)
        return outputs.reshape(-1, *self._grid.shape[1:])

    def _dust(self) -> Plane:
        _, height, width = self._grid.shape
        # Preimages cost more than pixels, so small pictures take fewer.
        generations = min(_DUST_GENERATIONS, (2 * height * width).bit_length())
        c = np.array([complex(*self._row[0, 6:8])])
        places = on_grid(self._grid, in_frame(self._row, preimages(c, generations))[0]) + (0.5 + 0.5j)
        places = places[(places.real >= 0) & (places.real < width) & (places.imag >= 0) & (places.imag < height)]
        hits = np.bincount(places.imag.astype(int) * width + places.real.astype(int), minlength=height * width)
        pixel = spacing(self._grid)
        density = (hits.reshape(height, width) / (2**generations * pixel**2)).astype(np.float32)
        core, halo = (cv2.GaussianBlur(density, (0, 0), radius / pixel) for radius in _SPECK)
        return np.log(0.95 * core + 0.05 * halo + 1e-3)


def _chunks(points: Float[np.ndarray, "2 point"]) -> Iterator[Float[np.ndarray, "2 length"]]:
    while count := points.shape[1]:
        length = _LONG_CHUNK if count >= _LONG_CHUNK else _CHUNK
        yield points[:, :length] if count >= length else np.pad(points, ((0, 0), (0, length - count)))
        points = points[:, length:]


class Overview:
    """What a band cannot see by itself: the whole picture's range of counts, and measures that reach far."""

    def __init__(self, whole: Orbits, measures: Iterable[Measure]) -> None:
        self._extremes = whole.counts.min(), whole.counts.max()
        self._planes = {name: Image.fromarray(whole.measure(name).astype(np.float32)) for name in measures}

    def lend(self, band: Orbits, top: float, bottom: float) -> None:
        """`top` and `bottom` are shares of the picture's height."""
        band.extremes = self._extremes
        for name, plane in self._planes.items():
            box = (0, top * plane.height, plane.width, bottom * plane.height)
            band.borrowed[name] = np.asarray(plane.resize(band.counts.shape[::-1], Image.Resampling.BILINEAR, box))


def measure_ends(
    name: Measure, ends: Float[np.ndarray, "end system point"], rows: Float[np.ndarray, "system 9"]
) -> Float[np.ndarray, "system point"]:
    """The measures that need no neighbouring points, from what `orbit_ends` gives."""
    _, x, y, nearest, slope = ends
    if name == "angle":
        return np.arctan2(y, x)
    if name == "nearest":
        return nearest
    log_modulus = _log(x * x + y * y) / 2
    if name == "modulus":
        return log_modulus
    frame_unit = np.hypot(rows[:, 1:2], rows[:, 4:5])
    return log_modulus + _log(log_modulus) - _log(np.fmin(slope, 1e30)) - np.log(frame_unit)


def preimages(c: Complex[np.ndarray, " system"], generations: int) -> Complex[np.ndarray, "system point"]:
    """Points of each Julia set, spread as inverse iteration spreads them: those that reach a repelling fixed point."""
    c = c.astype(np.complex64)[:, None]
    z = 0.5 + np.sqrt(0.25 - c)
    for _ in range(generations):
        z = square_root(z - c)
        z = np.concatenate([z, -z], 1)
    return z


def square_root(z: Complex[np.ndarray, "*point"]) -> Complex[np.ndarray, "*point"]:
    """Five times as fast as NumPy's complex one, which is not vectorised."""
    size, root = abs(z), np.empty_like(z)
    root.real = np.sqrt(np.maximum(size + z.real, 0) / 2)
    root.imag = np.copysign(np.sqrt(np.maximum(size - z.real, 0) / 2), z.imag)
    return root


def _log(values: np.ndarray) -> np.ndarray:
    return np.log(np.clip(values, 1e-30, 1e30))
