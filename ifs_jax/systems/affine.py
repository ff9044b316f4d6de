"""Affine iterated function systems: the maps, their place in the frame, and their picture."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import cv2
import numpy as np
from jaxtyping import Float, Int, UInt8
from PIL import Image, ImageColor
from pydantic import AfterValidator, BeforeValidator, Field
from pydantic.dataclasses import dataclass

from ifs_jax.errors import InputError
from ifs_jax.systems import attractor
from ifs_jax.systems.attractor import Maps, Matrices, Matrix, Points, as_matrices, as_rows, moved, seen_through
from ifs_jax.systems.fields import STRICT, Colour, Positive, frame_shape

MAX_MAPS = 64
MAX_POINTS = 1_000_000_000
MAX_PIECES = 2_000_000
_POINTS_AT_ONCE = 2_000_000
# The even grid has this many cells to a pixel's side, up to so many across the attractor.
_CELLS_PER_PIXEL, _MOST_CELLS = 2.5, 5120
_FILL = 1 / 1.1

Coefficient = Annotated[float, Field(ge=-1e9, le=1e9)]
Coefficients = tuple[Coefficient, Coefficient, Coefficient, Coefficient, Coefficient, Coefficient]
Map = tuple[Coefficient, Coefficient, Coefficient, Coefficient, Coefficient, Coefficient, Annotated[float, Field(ge=0)]]


def _with_probabilities(rows: Any) -> Any:
    """Maps that come without probabilities are weighted by area."""
    try:
        if all(len(row) == 6 or (len(row) == 7 and row[6] is None) for row in rows):
            coefficients = np.array([row[:6] for row in rows], float)
            if np.isfinite(coefficients).all():
                return as_rows(as_matrices(coefficients)).tolist()
    except (TypeError, ValueError, IndexError, KeyError):
        pass
    return rows.tolist() if isinstance(rows, np.ndarray) else rows


def _check_maps(rows: tuple[Map, ...]) -> tuple[Map, ...]:
    maps = np.array(rows)
    if maps[:, 6].sum() == 0:
        raise ValueError("the probabilities are all 0")
    if attractor.contraction(as_matrices(maps)) >= 1:
        longest = int(np.linalg.norm(maps[:, :4].reshape(-1, 2, 2), 2, (1, 2)).argmax())
        raise ValueError(f"map {longest + 1} does not contract, so there is no attractor")
    return rows


def _check_view(view: Coefficients) -> Coefficients:
    if view[0] * view[3] == view[1] * view[2]:
        raise ValueError("flattens the plane")
    return view


@dataclass(frozen=True, config=STRICT)
class Affine:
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
    aspect: Positive = 1.0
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
        scale = 2 * _FILL / max(((high - low) / (min(self.aspect, 1), min(1 / self.aspect, 1))).max(), 1e-12)
        return as_matrices(np.array([[scale, 0, 0, scale, *(-scale * (low + high) / 2)]]))[0]

    def framed_maps(self) -> Maps:
        """The maps that draw the same picture in the frame's own plane."""
        return as_rows(seen_through(self.frame_view, self.matrices), self.probabilities)

    def picture(self, size: int) -> Image.Image:
        shades, makers = self.coverage(*frame_shape(size, self.aspect))
        colours = Image.fromarray(makers)
        inks = [self.ink] if isinstance(self.ink, str) else self.ink
        colours.putpalette([value for index in range(MAX_MAPS) for value in ImageColor.getrgb(inks[index % len(inks)])])
        picture = Image.new("RGB", colours.size, self.background)
        picture.paste(colours, mask=Image.fromarray(shades))
        return picture

    def coverage(self, height: int, width: int) -> tuple[UInt8[np.ndarray, "h w"], UInt8[np.ndarray, "h w"]]:
        """How much ink each pixel gets, out of 255, and the last map to have put some there."""
        matrices = seen_through(frame_to_pixels(height, width) @ self.frame_view, self.matrices)
        shades, makers = np.zeros((2, height, width), np.uint8)
        if self.iterations is not None:
            for maker, pieces in enumerate(_pieces(matrices, self.iterations)):
                for piece in (16 * pieces.clip(-1e6, 1e6) - 8).round().astype(np.int32):
                    cv2.fillConvexPoly(makers, piece, maker + 1, shift=4)
            shades, makers = cv2.threshold(makers, 0, 255, cv2.THRESH_BINARY)[1], cv2.subtract(makers, np.array([1.0]))
        elif self.points is None:
            cells = min(np.ptp(attractor.bounds(matrices), axis=0).max() * _CELLS_PER_PIXEL, _MOST_CELLS)
            points, choices, _ = attractor.even_points(matrices, int(cells) + 1)
            for maker, matrix in enumerate(matrices):
                # Each map's image of the points is finer than they are.
                shades.flat[_stamp(moved(matrix, points), np.full(len(choices), maker), makers)] = 255
        else:
            hits = np.zeros(height * width, np.float32)
            for points, choices in self._rounds(matrices):
                np.add.at(hits, _stamp(points, choices, makers), 1)
            shades = (255.5 - 255 * np.float32(1 - self.opacity) ** hits).astype(np.uint8).reshape(height, width)
        kernel = disc(self.dot * max(height, width))
        return cv2.dilate(shades, kernel), cv2.dilate(makers, kernel)

    def _rounds(self, matrices: Matrices) -> Iterator[tuple[Points, Int[np.ndarray, " point"]]]:
        maps, rng, count = as_rows(matrices, self.probabilities), np.random.default_rng(0), self.points or 0
        for done in range(0, count, _POINTS_AT_ONCE):
            yield attractor.chaos_game(maps, min(count - done, _POINTS_AT_ONCE), rng)


def frame_to_pixels(height: int, width: int) -> Matrix:
    """To (column, row), where the first pixel reaches from 0 to 1."""
    half = max(height, width) / 2
    return np.array([[half, 0, width / 2], [0, -half, height / 2], [0, 0, 1]])


def disc(diameter: float) -> UInt8[np.ndarray, "side side"]:
    """The pixels of a dot: at least one."""
    offsets = np.arange(-int(diameter / 2), int(diameter / 2) + 1)
    return (np.hypot(offsets, offsets[:, None]) <= diameter / 2).astype(np.uint8)


def _stamp(
    points: Points, choices: Int[np.ndarray, " point"], makers: UInt8[np.ndarray, "height width"]
) -> Int[np.ndarray, " seen"]:
    """Notes the map behind each point that is in the frame, and returns those points' pixels."""
    (height, width), (x, y) = makers.shape, points.T
    seen = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    pixels = y[seen].astype(int) * width + x[seen].astype(int)
    makers.ravel()[pixels] = choices[seen]
    return pixels


def _pieces(matrices: Matrices, iterations: int) -> Float[np.ndarray, "map piece corner 2"]:
    """The images of the attractor's convex hull after so many rounds, by the map applied last."""
    if len(matrices) ** iterations > MAX_PIECES:
        raise InputError(f"{iterations} iterations of {len(matrices)} maps make over {MAX_PIECES:,} pieces")
    corners = attractor.hull(matrices).astype(np.float32)
    shrinking = attractor.contraction(matrices) ** iterations
    pieces = cv2.approxPolyDP(corners, min(0.25 / max(shrinking, 1e-9), 0.02 * float(np.ptp(corners))), True)[
        None, None, :, 0
    ]
    for _ in range(iterations):
        pieces = moved(matrices.astype(np.float32), pieces.reshape(-1, 2)).reshape(len(matrices), -1, *pieces.shape[2:])
    return pieces
