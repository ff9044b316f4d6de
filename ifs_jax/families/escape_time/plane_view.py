"""The base of the systems that iterate each point of a view of the complex plane."""

import abc
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from jaxtyping import Float
from pydantic import Field
from pydantic.dataclasses import dataclass

from ifs_jax.errors import InputError
from ifs_jax.families.escape_time.plane import FINEST_SINGLE, FRAME_EDGE, Grid, spacing
from ifs_jax.systems.base import System
from ifs_jax.systems.fields import STRICT, Point, Positive
from ifs_jax.systems.palettes import Colours

MAX_ITERATIONS = 100_000
# The shorter side of the usual view of a whole set.
WHOLE = 3.0


@dataclass(frozen=True, config=STRICT)
class PlaneView(System):
    """docs/formats.md describes each field."""

    # A pixel is then only a few steps of double precision wide.
    DEEPEST_ZOOM: ClassVar[float] = 1e13

    iterations: Annotated[int, Field(ge=1, le=MAX_ITERATIONS)] = 100
    zoom: Positive = 0.65
    centre: Point | None = None
    rotation: float = 0.0
    stretch: Positive = 1.0
    aspect: Positive = 1.0

    @property
    def middle(self) -> complex:
        """The point in the middle of the frame."""
        return self._usual_centre() if self.centre is None else self.centre

    @property
    def width(self) -> float:
        """How much of the plane the frame spans from left to right."""
        return 2 * FRAME_EDGE * max(self.aspect, 1) / (self.zoom * self.stretch)

    @property
    def magnification(self) -> float:
        return WHOLE * self.zoom / (2 * FRAME_EDGE)

    def place(self, right: float, up: float) -> complex:
        """The point of the plane at these frame coordinates."""
        xu, xv, x0, yu, yv, y0 = self._row(np.float64)[0, :6].tolist()
        return complex(xu * right + xv * up + x0, yu * right + yv * up + y0)

    def with_fields(self, **changes: Any) -> Self:
        """`width` may be given too, and sets the zoom."""
        width, least = changes.pop("width", None), WHOLE / self.DEEPEST_ZOOM / 10
        changed = super().with_fields(**changes)
        if width is None:
            return changed
        if not least <= width <= 1e6:
            raise InputError(f"the width must be from {least:g} to 1e6, not {width:g}")
        return changed.with_fields(zoom=changed.zoom * changed.width / width, centre=changed.middle)

    @abc.abstractmethod
    def orbits(self, grid: Grid) -> Any:
        """What `colours` needs of the orbits that start on the grid. Its `counts` are their lengths."""

    @abc.abstractmethod
    def colours(self, orbits: Any) -> Colours: ...

    def _zoomed(self, factor: float, place: complex) -> Self:
        place *= 2 * FRAME_EDGE * max(self.aspect, 1 / self.aspect)
        return self.with_fields(zoom=self.zoom * factor, centre=self.place(place.real, place.imag))

    def _precision(self, grid: Grid) -> type:
        return np.float64 if spacing(grid) / self.zoom < FINEST_SINGLE else np.float32

    @abc.abstractmethod
    def _row(self, precision: type) -> Float[np.ndarray, "1 column"]: ...

    @abc.abstractmethod
    def _usual_centre(self) -> complex: ...
