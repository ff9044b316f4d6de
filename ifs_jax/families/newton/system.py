"""A Newton fractal and its picture."""

import colorsys
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int
from PIL import Image, ImageColor
from pydantic import Field
from pydantic.dataclasses import dataclass

from ifs_jax.families.escape_time.batches import on_one_view
from ifs_jax.families.escape_time.plane import Grid, frame_grid, kernel_rows
from ifs_jax.families.escape_time.plane_view import PlaneView
from ifs_jax.families.newton.method import MOST_ROOTS, basins, newton_rows
from ifs_jax.systems.base import Painter
from ifs_jax.systems.fields import STRICT, Colour, Plane, Point, hex_colour
from ifs_jax.systems.palettes import Colours, blend, legible

# A smooth palette has so many colours to a step.
SHADES = 4
# Most points have arrived by these steps, and only the rest are followed further.
_STAGES = (8, 24, 128)
_BAND_SAMPLES, _BAND_STEPS = 1 << 20, 1 << 30
# The steps over which a palette that was not read from a picture fades.
_FADING = 30
_BLENDS = 32
Palettes = Annotated[tuple[Annotated[tuple[Colour, ...], Field(min_length=1)], ...], Field(min_length=1)]


class Basins(NamedTuple):
    counts: Plane
    roots: Int[np.ndarray, "height width"]


@dataclass(frozen=True, config=STRICT)
class _Roots:
    """A base of its own, so that the roots come first among the fields."""

    roots: Annotated[tuple[Point, ...], Field(min_length=2, max_length=MOST_ROOTS)]


@dataclass(frozen=True, config=STRICT)
class Newton(PlaneView, _Roots):
    """docs/formats.md describes each field."""

    tolerance: Annotated[float, Field(ge=1e-14, le=0.5)] = 1e-3
    smooth: bool = False
    palettes: Palettes | None = None
    background: Colour = "#000000"
    family: Literal["newton"] = "newton"

    def __post_init__(self) -> None:
        if self.palettes and len(self.palettes) not in (1, len(self.roots)):
            raise ValueError("there must be one palette, or one for each root")

    def orbits(self, grid: Grid) -> Basins:
        row = self._row(self._precision(grid))
        steps, roots = on_one_view(basins, row, grid.reshape(2, -1), self.iterations, _STAGES).reshape(grid.shape)
        return Basins(steps if self.smooth else np.floor(steps), roots.astype(np.int32))

    def colours(self, orbits: Basins) -> Colours:
        palettes = [np.array([ImageColor.getrgb(each) for each in one]) for one in self.palettes or self._fading()]
        per_step, blends = (SHADES, _BLENDS // SHADES) if self.smooth else (1, 1)
        levels = np.arange(max(map(len, palettes)) * blends) / blends
        table = np.array([blend(levels, np.arange(len(each)), each) for each in palettes]).round().astype(np.uint8)
        places = np.minimum((orbits.counts * (per_step * blends)).astype(np.int32), len(levels) - 1)
        colours = table.reshape(-1, 3).take(places + orbits.roots % len(table) * len(levels), axis=0)
        colours[orbits.counts >= self.iterations] = ImageColor.getrgb(self.background)
        return colours

    def recoloured(self, colours: Sequence[str] = (), background: str | None = None) -> Self:
        """The colours are spread over the roots, and each fades to the background as the steps grow."""
        if not colours and not background:
            return self
        inks, paper = legible(
            colours, background, [each[0] for each in self.palettes or self._fading()], self.background
        )
        changed = self.with_fields(background=paper)
        return changed.with_fields(palettes=changed._fading(inks))

    def _fading(self, inks: Sequence[str] = ()) -> list[tuple[str, ...]]:
        count = len(self.roots)
        inks = inks or [hex_colour(np.multiply(colorsys.hsv_to_rgb(k / count, 0.7, 1), 255)) for k in range(count)]
        starts = blend(
            np.linspace(0, len(inks) - 1, count), range(len(inks)), np.array(list(map(ImageColor.getrgb, inks)))
        )
        shares = np.exp(-np.linspace(0, 2.5, _FADING * (SHADES if self.smooth else 1)))[:, None]
        paper = np.array(ImageColor.getrgb(self.background))
        return [tuple(map(hex_colour, paper + (start - paper) * shares)) for start in starts]

    def _painter(self, height: int, width: int, samples: int) -> Painter:
        def paint(rows: range) -> Image.Image:
            band = range(rows.start * samples, rows.stop * samples)
            picture = Image.fromarray(
                self.colours(self.orbits(frame_grid(height * samples, width * samples, rows=band)))
            )
            return picture.reduce(samples) if samples > 1 else picture

        return Painter(paint, min(_BAND_SAMPLES, _BAND_STEPS // self.iterations) // samples**2)

    def _row(self, precision: type) -> Float[np.ndarray, "1 column"]:
        view = kernel_rows(0j, self.zoom, self.middle, self.rotation, self.stretch, 1.0, precision=float)[:, :6]
        # A smooth count needs the distance after the last step, which is about the tolerance squared.
        is_fine = self.smooth and self.tolerance < 1e-3
        return newton_rows(
            view.astype(float if is_fine else precision), np.array([self.roots]), np.array([self.tolerance])
        )

    def _usual_centre(self) -> complex:
        return 0j
