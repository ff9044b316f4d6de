"""Affine iterated function systems: the maps, their place in the frame, and their picture."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import cv2
import numba
import numpy as np
from jaxtyping import Float, Int, UInt8
from PIL import Image, ImageColor
from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError
from pydantic.dataclasses import dataclass

from ifs_jax.errors import InputError
from ifs_jax.systems import attractor
from ifs_jax.systems.attractor import Maps, Matrices, Matrix, Points, as_matrices, as_rows, moved, seen_through
from ifs_jax.systems.fields import MAX_SIDE, STRICT, Colour, frame_shape

MAX_MAPS = 64
MAX_NUMBER = 1e9
MAX_POINTS = 1_000_000_000
MAX_PIECES = 2_000_000
_POINTS_AT_ONCE = 2_000_000
# In each copy the even grid has this many cells to a pixel's side, up to so many across the attractor.
_CELLS_PER_PIXEL, _MOST_CELLS = 4, 2048
# Limits on the small copies that make up for a coarser grid, and on their points.
_MOST_COPIES, _MOST_STAMPS = 5000, 1_200_000_000
_WIDEST_DISC = 64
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
        # Here the maps count from 1, and 0 is bare paper.
        makers, hits = np.zeros((height, width), np.uint8), None
        if self.iterations is not None:
            for maker, pieces in enumerate(_pieces(matrices, self.iterations)):
                for piece in (16 * pieces.clip(-1e6, 1e6) - 8).round().astype(np.int32):
                    cv2.fillConvexPoly(makers, piece, maker + 1, shift=4)
        elif self.points is None:
            _stamp_whole(matrices, makers)
        else:
            hits = np.zeros(height * width, np.float32)
            for points, choices in self._rounds(matrices):
                np.add.at(hits, _stamp(points, choices + 1, makers), 1)
        if hits is None:
            shades = (makers > 0) * np.uint8(255)
        else:
            shades = (255.5 - 255 * np.float32(1 - self.opacity) ** hits).astype(np.uint8).reshape(height, width)
        diameter = self.dot * max(height, width)
        return _widened(shades, diameter), _widened(np.maximum(makers, 1) - 1, diameter)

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


def _widened(plane: UInt8[np.ndarray, "h w"], diameter: float) -> UInt8[np.ndarray, "h w"]:
    """A wide disc is a sum of narrow ones, which cost far less."""
    rounds, rest = divmod(diameter, _WIDEST_DISC)
    for width in (*[_WIDEST_DISC] * int(rounds), rest):
        plane = cv2.dilate(plane, disc(width))  # type: ignore[assignment]
    return plane


def _stamp_whole(matrices: Matrices, makers: UInt8[np.ndarray, "height width"]) -> None:
    """The attractor is made of small copies of itself, in which a grid of even points is as fine as need be."""
    corners = attractor.hull(matrices)
    wanted = np.ptp(corners, axis=0).max() * _CELLS_PER_PIXEL
    scale = _MOST_CELLS / max(wanted, 1)
    # Maps that overlap much need too many copies. A few large ones then do better, and fill each other's gaps.
    for most in (_MOST_COPIES, _MOST_STAMPS // _MOST_CELLS**2):
        copies, owners = _copies(matrices, corners, makers.shape[::-1], scale, most)
        if (largest := np.linalg.norm(copies[:, :2, :2], 2, (1, 2)).max(initial=0)) <= scale:
            break
    cells = min(wanted * largest, _MOST_CELLS, np.sqrt(_MOST_STAMPS / max(len(copies), 1)))
    points = attractor.even_points(attractor.with_shortcuts(matrices), int(cells) + 1)[0]
    for index in owners.argsort():
        _stamp_copy(copies[index], points, owners[index] + 1, makers)


def _copies(
    matrices: Matrices, corners: Points, size: tuple[int, ...], scale: float, most: int
) -> tuple[Matrices, Int[np.ndarray, " map"]]:
    """Chains of maps that draw all in the frame, and each one's last map. They shrink to `scale` if `most` will do."""
    low, high = corners.min(0), corners.max(0)
    # The margin is for the parts of the attractor between the hull's corners.
    middle, reach = (low + high)[None] / 2, 0.55 * (high - low)
    chains, owners, count = matrices, np.arange(len(matrices)), 0
    found: list[tuple[Matrices, Int[np.ndarray, " map"]]] = []
    while len(chains):
        linear = chains[:, :2, :2]
        is_seen = (
            abs(moved(chains, middle)[:, 0] - np.divide(size, 2)) <= abs(linear) @ reach + np.divide(size, 2)
        ).all(1)
        is_coarse = is_seen & (np.linalg.norm(linear, 2, (1, 2)) > scale)
        count += int((is_seen & ~is_coarse).sum())
        is_coarse &= count + is_coarse.sum() * len(matrices) <= most and len(found) < most
        found.append((chains[is_seen & ~is_coarse], owners[is_seen & ~is_coarse]))
        chains, owners = (chains[is_coarse, None] @ matrices).reshape(-1, 3, 3), owners[is_coarse].repeat(len(matrices))
    return np.concatenate([part for part, _ in found]), np.concatenate([part for _, part in found])


@numba.njit(cache=True, nogil=True)
def _stamp_copy(matrix: Matrix, points: Points, maker: int, makers: UInt8[np.ndarray, "height width"]) -> None:
    (a, b, e), (c, d, f) = matrix[0], matrix[1]
    for index in range(len(points)):
        x, y = a * points[index, 0] + b * points[index, 1] + e, c * points[index, 0] + d * points[index, 1] + f
        if 0 <= x < makers.shape[1] and 0 <= y < makers.shape[0]:
            makers[int(y), int(x)] = maker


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
