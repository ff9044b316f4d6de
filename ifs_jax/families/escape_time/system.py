"""Julia sets and the Mandelbrot set of z -> z^2 + c: the systems and their pictures."""

import abc
import dataclasses
import itertools
import math
from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from jaxtyping import Float
from PIL import Image
from pydantic import Field
from pydantic.dataclasses import dataclass

from ifs_jax.families.escape_time.orbits import FAR_REACHING, Measure, Orbits, Overview
from ifs_jax.families.escape_time.plane import (
    FRAME_EDGE,
    PAPER_OFFSET,
    PAPER_SIZE,
    Grid,
    frame_grid,
    kernel_rows,
    spacing,
)
from ifs_jax.systems.base import Painter, System
from ifs_jax.systems.fields import STRICT, Colour, Plane, Point, Positive, frame_shape
from ifs_jax.systems.palettes import Colours, legible, paper_shades, shade

MAX_ITERATIONS = 100_000
# A match claims c to within this distance at most.
C_TOLERANCE = 0.005
# The most samples in a band, and the most steps of their orbits: a few seconds' work, so that progress shows.
_BAND_SAMPLES, _BAND_STEPS = 1 << 20, 1 << 33
# The longer side of an overview that gives only the range of counts, and of one that gives measures too.
_SMALL_OVERVIEW, _LARGE_OVERVIEW = 512, 3072
# Points closer together than this are followed in double precision.
_FINEST_SINGLE = 2e-6
Palette = Annotated[tuple[Colour, ...], Field(min_length=1)]


@dataclass(frozen=True, config=STRICT)
class Shading:
    """Colours by a measure other than the count: the palette is spread evenly from `low` to `high`."""

    measure: Measure
    low: Annotated[float, Field(ge=-1e9)]
    high: Annotated[float, Field(le=1e9)]
    palette: Palette

    def __post_init__(self) -> None:
        if not self.high - self.low > 1e-9:
            raise ValueError("high must be above low")

    def colours(self, values: Plane) -> Colours:
        stops = np.linspace(self.low, self.high, len(self.palette))
        return shade(values.clip(self.low, self.high), self.palette, stops, 4096 / (self.high - self.low))


@dataclass(frozen=True, config=STRICT)
class EscapeTime(System):
    """A view and a colouring. The defaults give the paper's look. docs/formats.md describes each field."""

    DEEPEST_ZOOM: ClassVar[float] = 1e11

    iterations: Annotated[int, Field(ge=1, le=MAX_ITERATIONS)] = 100
    zoom: Positive = 0.65
    centre: Point | None = None
    rotation: float = 0.0
    stretch: Positive = 1.0
    aspect: Positive = 1.0
    escape_radius: Annotated[float, Field(ge=1, le=1e9)] = 2.0
    smooth: bool = False
    palette: Palette | None = None
    iterations_at_least: int | None = None
    stops: tuple[Annotated[float, Field(ge=0, le=1)], ...] | None = None
    inside: Shading | None = None
    outside: Shading | None = None

    def __post_init__(self) -> None:
        if self.stops is not None and len(self.stops) != len(self.palette or ()):
            raise ValueError("there must be one stop for each colour of the palette")
        if any(later <= earlier for earlier, later in itertools.pairwise(self.stops or ())):
            raise ValueError("stops must rise")

    @property
    def middle(self) -> complex:
        """The point in the middle of the frame."""
        return self._usual_centre() if self.centre is None else self.centre

    def place(self, right: float, up: float) -> complex:
        """The point of the plane at these frame coordinates."""
        xu, xv, x0, yu, yv, y0 = self._row(np.float64)[0, :6].tolist()
        return complex(xu * right + xv * up + x0, yu * right + yv * up + y0)

    def orbits(self, grid: Grid) -> Orbits:
        precision = np.float64 if spacing(grid) / self.zoom < _FINEST_SINGLE else np.float32
        return Orbits(self._row(precision), grid, self.iterations, self.smooth, isinstance(self, Mandelbrot))

    def counts(self, height: int, width: int) -> Plane:
        return self.orbits(frame_grid(height, width)).counts

    def colours(self, orbits: Orbits) -> Colours:
        if self.palette is None:
            colours = paper_shades(orbits.counts, orbits.extremes)
        else:
            stops = np.linspace(0, 1, len(self.palette)) if self.stops is None else np.array([0, *self.stops, 1])
            palette = self.palette if self.stops is None else (self.palette[0], *self.palette, self.palette[-1])
            colours = shade(
                orbits.counts,
                palette,
                stops * self.iterations,
                max(32, 16_384 // self.iterations) if self.smooth else 1,
            )
        for shading, is_inside in ((self.inside, True), (self.outside, False)):
            if shading:
                where = orbits.inside == is_inside
                colours[where] = shading.colours(orbits.measure(shading.measure)[where])
        return colours

    def recoloured(self, colours: Sequence[str] = (), background: str | None = None) -> Self:
        """The colours run from the background in to the set, evenly in the logarithm of the count."""
        if not colours and not background:
            return self
        old = self.palette or ("#000000", "#ffffff")
        inks, paper = legible(colours, background, old[-1:], old[0])
        palette = inks if len(inks) > 1 and not background else (paper, *inks)
        stops = np.expm1(np.linspace(0, 1, len(palette)) * np.log1p(self.iterations / 2))
        return dataclasses.replace(self, palette=palette, stops=(stops / stops[-1]).tolist(), inside=None, outside=None)

    def _zoomed(self, factor: float, place: complex) -> Self:
        place *= 2 * FRAME_EDGE * max(self.aspect, 1 / self.aspect)
        return dataclasses.replace(self, zoom=self.zoom * factor, centre=self.place(place.real, place.imag))

    def _painter(self, height: int, width: int, samples: int) -> Painter:
        band_pixels, overview = min(_BAND_SAMPLES, _BAND_STEPS // self.iterations) // samples**2, None
        measures = {each.measure for each in (self.inside, self.outside) if each and each.measure in FAR_REACHING}
        if band_pixels // width < height and (measures or self.palette is None):
            side = min(max(height, width) * samples, _LARGE_OVERVIEW if measures else _SMALL_OVERVIEW)
            overview = Overview(self.orbits(frame_grid(*frame_shape(side, self.aspect))), measures)

        def paint(rows: range) -> Image.Image:
            band = range(rows.start * samples, rows.stop * samples)
            orbits = self.orbits(frame_grid(height * samples, width * samples, rows=band))
            if overview:
                overview.lend(orbits, rows.start / height, rows.stop / height)
            picture = Image.fromarray(self.colours(orbits))
            return picture.reduce(samples) if samples > 1 else picture

        return Painter(paint, band_pixels)

    def _usual_samples(self, size: int) -> int:
        """The paper's own pictures have one sample a pixel."""
        is_papers = size <= PAPER_SIZE and not (self.palette or self.inside or self.outside)
        return 1 if is_papers else super()._usual_samples(size)

    def _row(self, precision: type) -> Float[np.ndarray, "1 9"]:
        c = self.c if isinstance(self, Julia) else 0j
        return kernel_rows(
            c, self.zoom, self.middle, self.rotation, self.stretch, self.escape_radius, precision=precision
        )

    @abc.abstractmethod
    def _usual_centre(self) -> complex: ...


@dataclass(frozen=True, config=STRICT)
class _Parameter:
    """A base of its own, so that c comes first among a Julia set's fields."""

    c: Point


@dataclass(frozen=True, config=STRICT)
class Julia(EscapeTime, _Parameter):
    c_error: Positive | None = None
    family: Literal["julia"] = "julia"

    def _usual_centre(self) -> complex:
        return PAPER_OFFSET / self.zoom


@dataclass(frozen=True, config=STRICT)
class Mandelbrot(EscapeTime):
    family: Literal["mandelbrot"] = "mandelbrot"

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(shading and shading.measure == "dust" for shading in (self.inside, self.outside)):
            raise ValueError("only a Julia set can be drawn as dust")

    def _usual_centre(self) -> complex:
        return -0.7 + 0j


def decimals(c_error: float | None) -> int:
    """How many decimals of c mean anything: those of its error, which has two digits only if the first is 1 or 2."""
    return 3 if c_error is None else max(-math.floor(math.log10(c_error / 3) + 1e-9), 0)


def sample_julia(rng: np.random.Generator) -> Julia:
    """One draw from the paper's distribution."""
    return Julia(complex(*rng.uniform(-1, 1, 2)), int(rng.integers(10, 31)), rng.uniform(0.5, 1.5))
