"""Affine iterated function systems: the maps, their place in the frame, and their picture."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, Self

import cv2
import numpy as np
from jaxtyping import Float, Int
from PIL import Image, ImageColor
from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from ifs_jax.families.affine import attractor
from ifs_jax.families.affine.attractor import Maps, Matrices, Matrix, Points, as_matrices, as_rows, seen_through
from ifs_jax.families.affine.stamping import Bytes, stamp_cloud, stamp_pieces, stamp_whole, widened
from ifs_jax.systems.base import Painter, System
from ifs_jax.systems.fields import MAX_SIDE, STRICT, Colour
from ifs_jax.systems.palettes import legible

MAX_MAPS = 64
MAX_NUMBER = 1e9
MAX_POINTS = 1_000_000_000
_POINTS_AT_ONCE = 2_000_000
# The even grid of points has this many cells to a pixel's side.
_CELLS_PER_PIXEL = 4
_BAND_SAMPLES, _CLOUD_BAND_SAMPLES = 1 << 24, 1 << 22
# In pixels. Wider dots are smoothed by a blur, since widening every sample would take minutes.
_WIDEST_SAMPLED_DOT = 8
_FILL = 1 / 1.1

Coefficient = Annotated[float, Field(ge=-MAX_NUMBER, le=MAX_NUMBER)]
Weight = Annotated[float, Field(ge=0, le=MAX_NUMBER)]
Coefficients = tuple[Coefficient, Coefficient, Coefficient, Coefficient, Coefficient, Coefficient]
Map = tuple[Coefficient, Coefficient, Coefficient, Coefficient, Coefficient, Coefficient, Weight]
_COEFFICIENTS = TypeAdapter(list[Coefficients], config=STRICT)


def _with_probabilities(rows: Any) -> Any:
    """Maps that come without probabilities are weighted by area."""
    rows = rows.tolist() if isinstance(rows, np.ndarray) else rows
    if not (
        rows and isinstance(rows, list | tuple) and all(isinstance(row, list | tuple | np.ndarray) for row in rows)
    ):
        return rows
    for number, row in enumerate(rows, 1):
        if len(row) not in (6, 7):
            raise ValueError(f"map {number} has {len(row)} numbers, and needs a, b, c, d, e, f and perhaps p")
    lacking = [len(row) == 6 or row[6] is None for row in rows]
    if not any(lacking):
        return rows
    if not all(lacking):
        raise ValueError(f"map {lacking.index(True) + 1} has no probability, but others have")
    try:
        coefficients = _COEFFICIENTS.validate_python([row[:6] for row in rows])
    except ValidationError:
        # The field's own check says which number is wrong.
        return [[*row[:6], 1] for row in rows]
    return as_rows(as_matrices(np.array(coefficients))).tolist()


def _check_maps(rows: tuple[Map, ...]) -> tuple[Map, ...]:
    maps = np.array(rows)
    if maps[:, 6].sum() == 0:
        raise ValueError("the probabilities are all 0")
    if attractor.contraction(matrices := as_matrices(maps)) >= 1:
        rates = attractor.rates(matrices).round(9)
        culprit = f"map {rates.argmax() + 1} does" if rates.max() >= 1 else "some chains of the maps do"
        raise ValueError(f"{culprit} not contract, so there is no attractor")
    return rows


def _check_view(view: Coefficients) -> Coefficients:
    widest, narrowest = np.linalg.svd(np.reshape(view[:4], (2, 2)), compute_uv=False)
    if narrowest < max(widest, 1e-9) / MAX_NUMBER:
        raise ValueError("flattens the plane")
    return view


@dataclass(frozen=True, config=STRICT)
class Affine(System):
    """By default the whole attractor is drawn, in the middle of the frame. docs/formats.md describes each field."""

    maps: Annotated[
        tuple[Map, ...],
        Field(min_length=1, max_length=MAX_MAPS),
        BeforeValidator(_with_probabilities),
        AfterValidator(_check_maps),
    ]
    name: str = ""
    source: str = ""
    view: Annotated[Coefficients, AfterValidator(_check_view)] | None = None
    aspect: Annotated[float, Field(ge=1 / MAX_SIDE, le=MAX_SIDE)] = 1.0
    points: Annotated[int, Field(ge=1, le=MAX_POINTS)] | None = None
    opacity: Annotated[float, Field(gt=0, le=1)] = 1.0
    iterations: Annotated[int, Field(ge=0, le=64)] | None = None
    dot: Annotated[float, Field(ge=0, le=0.1)] = 0.0
    ink: Colour | Annotated[tuple[Colour, ...], Field(min_length=1)] = "#ffffff"
    background: Colour = "#000000"
    family: Literal["affine"] = "affine"

    @property
    def matrices(self) -> Matrices:
        return as_matrices(np.array(self.maps))

    @property
    def probabilities(self) -> Float[np.ndarray, " map"]:
        weights = np.array(self.maps)[:, 6]
        return weights / weights.sum()

    @property
    def frame_view(self) -> Matrix:
        """From the maps' plane to the frame's, where y is up and the longer side runs from -1 to 1."""
        if self.view:
            return as_matrices(np.array([self.view]))[0]
        low, high = attractor.bounds(self.matrices)
        extent = ((high - low) / (min(self.aspect, 1), min(1 / self.aspect, 1))).max()
        # A single point has only rounding for a size.
        scale = 2 * _FILL / extent if extent > max(1e-11 * abs(high).max(), 1e-100) else 1
        return as_matrices(np.array([[scale, 0, 0, scale, *(-scale * (low + high) / 2)]]))[0]

    def framed_maps(self) -> Maps:
        """The maps that draw the same picture in the frame's own plane."""
        return as_rows(seen_through(self.frame_view, self.matrices), self.probabilities)

    def recoloured(self, colours: Sequence[str] = (), background: str | None = None) -> Self:
        """The colours go to the maps in turn."""
        inks, background = legible(colours, background, self.inks, self.background)
        return dataclasses.replace(self, ink=inks if len(inks) > 1 else inks[0], background=background)

    @property
    def inks(self) -> tuple[str, ...]:
        """One for each map, or one for all."""
        return (self.ink,) if isinstance(self.ink, str) else self.ink

    def _zoomed(self, factor: float, place: complex) -> Self:
        shift = -2 * factor * place
        view = as_matrices(np.array([[factor, 0, 0, factor, shift.real, shift.imag]])) @ self.frame_view
        # A cloud would thin out to nothing, so a close-up shows the whole attractor.
        points = self.points if factor <= 1 else None
        return dataclasses.replace(self, view=as_rows(view)[0, :6].tolist(), points=points)

    def _painter(self, height: int, width: int, samples: int) -> Painter:
        is_blurred = samples > 1 and self.dot * max(height, width) > _WIDEST_SAMPLED_DOT
        samples = 1 if is_blurred else samples
        margin = int(self.dot * max(height, width) / 2) + 3
        inks = [value for index in range(MAX_MAPS) for value in ImageColor.getrgb(self.inks[index % len(self.inks)])]

        def paint(rows: range) -> Image.Image:
            top, bottom = max(rows.start - margin, 0), min(rows.stop + margin, height)
            shades, makers = self.coverage(height, width, range(top, bottom), samples)
            mask = Image.fromarray(cv2.GaussianBlur(shades, (3, 3), 0.6) if is_blurred else shades)
            colours = Image.fromarray(makers)
            colours.putpalette(inks)
            picture = Image.new("RGB", (width, len(rows)), self.background)
            picture.paste(colours, (0, top - rows.start), mask)
            return picture

        return Painter(paint, (_CLOUD_BAND_SAMPLES if self.points else _BAND_SAMPLES) // samples**2)

    def coverage(self, height: int, width: int, rows: range | None = None, samples: int = 1) -> tuple[Bytes, Bytes]:
        """How much ink each pixel of these rows gets, out of 255, and the last map to have put some there."""
        rows = rows or range(height)
        to_samples = frame_to_pixels(height * samples, width * samples)
        to_samples[1, 2] -= rows.start * samples
        matrices = seen_through(to_samples @ self.frame_view, self.matrices)
        makers, hits = np.zeros((len(rows) * samples, width * samples), np.uint8), None
        if self.iterations is not None:
            stamp_pieces(matrices, self.iterations, makers)
        elif self.points is None:
            stamp_whole(matrices, _CELLS_PER_PIXEL / samples, makers)
        else:
            hits = stamp_cloud(self._rounds(matrices), makers)
        # However many samples a pixel has, a point is a pixel wide.
        pixel = np.ones((samples, samples), np.uint8)
        spread = max((self.dot * max(height, width) - 1) * samples + 1, 0)
        makers = widened(cv2.dilate(makers, pixel), spread)
        if hits is None:
            shades = np.minimum(makers, 1) * np.uint8(255)
        else:
            counts = cv2.boxFilter(hits, -1, pixel.shape, normalize=False, borderType=cv2.BORDER_CONSTANT)
            shades = (255.5 - 255 * np.float32(1 - self.opacity) ** counts).astype(np.uint8)
            shades = widened(shades, spread)
        if samples > 1:
            shades = cv2.resize(shades, (width, len(rows)), interpolation=cv2.INTER_AREA).astype(np.uint8)
            makers = cv2.dilate(makers, pixel, anchor=(0, 0))[::samples, ::samples].astype(np.uint8)
        return shades, np.maximum(makers, 1) - 1

    def _rounds(self, matrices: Matrices) -> Iterator[tuple[Points, Int[np.ndarray, " point"]]]:
        maps, rng, count = as_rows(matrices, self.probabilities), np.random.default_rng(0), self.points or 0
        for done in range(0, count, _POINTS_AT_ONCE):
            yield attractor.chaos_game(maps, min(count - done, _POINTS_AT_ONCE), rng)


def frame_to_pixels(height: int, width: int) -> Matrix:
    """To (column, row), where the first pixel reaches from 0 to 1."""
    half = max(height, width) / 2
    return np.array([[half, 0, width / 2], [0, -half, height / 2], [0, 0, 1]])
