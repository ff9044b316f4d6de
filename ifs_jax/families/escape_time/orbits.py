"""What can be measured of the orbits that start on a grid, and so be coloured."""

import functools
from collections.abc import Callable, Iterable
from typing import Literal

import cv2
import numpy as np
from jaxtyping import Bool, Complex, Float
from PIL import Image

from ifs_jax.families.escape_time.batches import on_one_view
from ifs_jax.families.escape_time.escape import wide_escape_counts, wide_orbit_ends
from ifs_jax.families.escape_time.formulas import Formula
from ifs_jax.families.escape_time.plane import Grid, in_frame, on_grid, spacing
from ifs_jax.systems.fields import Plane

Measure = Literal["modulus", "angle", "nearest", "distance", "edge", "dust"]
FAR_REACHING: tuple[Measure, ...] = ("edge", "dust")

_DUST_GENERATIONS = 19
# A speck of dust has a core and a faint halo, in frame units, so that a palette can make it any size in between.
_SPECK = (0.0012, 0.003)


class Orbits:
    """`row` is a kernel row. Each measure is worked out when it is first asked for."""

    def __init__(
        self,
        row: Float[np.ndarray, "1 column"],
        grid: Grid,
        depth: int,
        smooth: bool,
        mandelbrot: bool,
        formula: Formula,
    ) -> None:
        self._row, self._grid, self._depth, self._smooth = row, grid, depth, smooth
        self._kind = {"mandelbrot": mandelbrot, "formula": formula}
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
        points = self._grid.reshape(2, -1)
        outputs = on_one_view(functools.partial(kernel, **self._kind), self._row, points, self._depth)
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
    name: Measure, ends: Float[np.ndarray, "end system point"], rows: Float[np.ndarray, "system column"]
) -> Float[np.ndarray, "system point"]:
    """The measures that need no neighbouring points, from what `orbit_ends` gives."""
    _, x, y, nearest, slope = np.fmin(np.fmax(ends, -1e30), 1e30, dtype=float)
    if name == "angle":
        return np.arctan2(y, x)
    if name == "nearest":
        return nearest
    log_modulus = _log(x * x + y * y) / 2
    if name == "modulus":
        return log_modulus
    frame_unit = np.hypot(rows[:, 1:2], rows[:, 4:5])
    return log_modulus + _log(log_modulus) - _log(slope) - np.log(frame_unit)


def preimages(c: Complex[np.ndarray, " system"], generations: int) -> Complex[np.ndarray, "system point"]:
    """Points of each Julia set, spread as inverse iteration spreads them: those that reach a repelling fixed point."""
    c = c.astype(np.complex64)[:, None]
    z = 0.5 + np.sqrt(0.25 - c)
    for _ in range(generations):
        z = preimage(z, c)
        z = np.concatenate([z, -z], 1)
    return z


def preimage(z: Complex[np.ndarray, "*point"], c: Complex[np.ndarray, "*point"]) -> Complex[np.ndarray, "*point"]:
    """One of the two points that z^2 + c takes to z. NumPy's complex root is not vectorised, and five times slower."""
    square = z - c
    size, root = abs(square), np.empty_like(square)
    root.real = np.sqrt(np.maximum(size + square.real, 0) / 2)
    root.imag = np.copysign(np.sqrt(np.maximum(size - square.real, 0) / 2), square.imag)
    return root


def _log(values: np.ndarray) -> np.ndarray:
    return np.log(np.fmax(np.fmin(values, 1e30), 1e-30))
