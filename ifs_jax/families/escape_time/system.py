"""Julia sets and parameter planes, such as the Mandelbrot set: the systems and their pictures."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from jaxtyping import Float
from PIL import Image
from pydantic import AfterValidator, Field
from pydantic.dataclasses import dataclass

from ifs_jax.families.escape_time.formulas import QUADRATIC, Formula, formula_of
from ifs_jax.families.escape_time.orbits import FAR_REACHING, Measure, Orbits, Overview
from ifs_jax.families.escape_time.plane import (
    PAPER_OFFSET,
    PAPER_SIZE,
    Grid,
    frame_grid,
    kernel_rows,
)
from ifs_jax.families.escape_time.plane_view import MAX_ITERATIONS, PlaneView
from ifs_jax.systems.base import Painter
from ifs_jax.systems.fields import STRICT, Colour, Plane, Point, Positive, frame_shape
from ifs_jax.systems.palettes import Colours, legible, paper_shades, shade

# Ushiki's, for the Phoenix set.
USUAL_P = -0.5 + 0j
# A match claims c to within this distance at most.
C_TOLERANCE = 0.005
# The most samples in a band, and the most steps of their orbits: a few seconds' work, so that progress shows.
_BAND_SAMPLES, _BAND_STEPS = 1 << 20, 1 << 33
# The longer side of an overview that gives only the range of counts, and of one that gives measures too.
_SMALL_OVERVIEW, _LARGE_OVERVIEW = 512, 3072
# A view has iterations enough when doubling them frees less than this share of it.
_SETTLED, _PROBE_SIDE = 0.002, 128
Palette = Annotated[tuple[Colour, ...], Field(min_length=1)]
# z^2 + c is left out, and the others have one spelling.
FormulaText = Annotated[
    str | None, AfterValidator(lambda text: None if (own := formula_of(text)) is QUADRATIC else own.spelling)
]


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
class EscapeTime(PlaneView):
    """A formula, a view and a colouring. The defaults give the paper's look. docs/formats.md describes each field."""

    escape_radius: Annotated[float, Field(ge=1, le=1e9)] = 2.0
    smooth: bool = False
    palette: Palette | None = None
    iterations_at_least: int | None = None
    stops: tuple[Annotated[float, Field(ge=0, le=1)], ...] | None = None
    inside: Shading | None = None
    outside: Shading | None = None
    _: dataclasses.KW_ONLY
    formula: FormulaText = None
    p: Point | None = None
    flipped: bool | None = None

    def __post_init__(self) -> None:
        if self.stops is not None and len(self.stops) != len(self.palette or ()):
            raise ValueError("there must be one stop for each colour of the palette")
        if any(later <= earlier for earlier, later in itertools.pairwise(self.stops or ())):
            raise ValueError("stops must rise")
        if self.p is not None and not self.iteration.uses("p"):
            raise ValueError("the formula has no p")
        if self._is_dust and (self.formula or isinstance(self, Mandelbrot)):
            raise ValueError("only a Julia set of z^2 + c can be drawn as dust")

    @property
    def iteration(self) -> Formula:
        return formula_of(self.formula)

    @property
    def _is_dust(self) -> bool:
        return any(shading and shading.measure == "dust" for shading in (self.inside, self.outside))

    def orbits(self, grid: Grid) -> Orbits:
        row = self._row(self._precision(grid))
        return Orbits(row, grid, self.iterations, self.smooth, isinstance(self, Mandelbrot), self.iteration)

    def resolved(self) -> Self:
        """With iterations enough for its view. Colours that stand at certain counts leave no use for more."""
        if self.palette:
            return self
        grid, depth = frame_grid(*frame_shape(_PROBE_SIDE, self.aspect)), self.iterations
        while True:
            deeper = min(8 * depth, MAX_ITERATIONS)
            counts = self.with_fields(iterations=deeper).orbits(grid).counts
            escaped = np.sort(counts[counts < deeper])[: -round(_SETTLED * counts.size) or None]
            # Deep in the set, nothing at all escapes at first.
            if deeper == MAX_ITERATIONS or (escaped[-1] < deeper / 2 if len(escaped) else deeper > 50 * self.zoom):
                needed = int(float(f"{1.05 * escaped.max(initial=0):.2g}"))
                return self.with_fields(iterations=min(max(needed, self.iterations), MAX_ITERATIONS))
            depth = deeper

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
        # In a close-up, even the quickest points take many steps.
        lowest = min(float(self.counts(32, 32).min()), self.iterations / 2) if self.zoom > 1 else 0
        stops = np.expm1(np.linspace(0, 1, len(palette)) * np.log1p((self.iterations - lowest) / 2))
        stops = (lowest + stops / stops[-1] * (self.iterations - lowest)) / self.iterations
        return self.with_fields(palette=palette, stops=stops.clip(0, 1).tolist(), inside=None, outside=None)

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
        """The paper's own pictures have one sample a pixel. Dust is a density, and so is a mean over each already."""
        is_papers = size <= PAPER_SIZE and not (self.palette or self.inside or self.outside)
        return 1 if is_papers or self._is_dust else super()._usual_samples(size)

    def _row(self, precision: type) -> Float[np.ndarray, "1 column"]:
        c, radius = self.c if isinstance(self, Julia) else 0j, max(self.escape_radius, self.iteration.least_radius)
        view = self.zoom, self.middle, self.rotation, self.stretch
        return kernel_rows(
            c, *view, radius, USUAL_P if self.p is None else self.p, bool(self.flipped), precision=precision
        )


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
    # Set by `infer`: where other places draw the same picture, or where this one only resembles it.
    location: Literal["one of many", "nearby"] | None = dataclasses.field(default=None, kw_only=True)

    def _usual_centre(self) -> complex:
        return complex(self.iteration.centre)


def decimals(c_error: float | None) -> int:
    """How many decimals of c mean anything: those of its error, which has two digits only if the first is 1 or 2."""
    return 3 if c_error is None else max(-math.floor(math.log10(c_error / 3) + 1e-9), 0)


def sample_julia(rng: np.random.Generator) -> Julia:
    """One draw from the paper's distribution."""
    return Julia(complex(*rng.uniform(-1, 1, 2)), int(rng.integers(10, 31)), rng.uniform(0.5, 1.5))
