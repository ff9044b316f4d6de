"""What every family can do: draw itself at any size, zoom in, and take other colours."""

import abc
import dataclasses
import io
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from PIL import Image

from ifs_jax.errors import InputError
from ifs_jax.memory import check_room
from ifs_jax.parallel import watched_map
from ifs_jax.progress import Progress, unwatched
from ifs_jax.systems.fields import frame_shape

MAX_SAMPLES = 8
# The largest picture alone takes 1.07 GB, so few bands may be under way beside it.
_BANDS_AT_ONCE = 2
# Pillow pads a pixel to four bytes. The bands under way take the rest.
_PIXEL_BYTES, _BAND_BYTES = 4, 2e8
_NOTEBOOK_SIZE = 480
_WIDEST_ZOOM = 1e-3


class Painter(NamedTuple):
    """`paint` draws some rows of one picture, and is given about `band_pixels` at a time."""

    paint: Callable[[range], Image.Image]
    band_pixels: int


class System(abc.ABC):
    """A system is a frozen dataclass with the fields `family` and `aspect`, which can draw itself."""

    # Past this, rounding shows.
    DEEPEST_ZOOM: ClassVar[float] = 1e6

    if TYPE_CHECKING:
        __dataclass_fields__: ClassVar[dict[str, Any]]

        @property
        def family(self) -> str: ...

        @property
        def aspect(self) -> float: ...

    def picture(self, size: int, samples: int | None = 1, progress: Progress = unwatched) -> Image.Image:
        """`size` is the longer side. Each pixel is the mean of `samples` x `samples`; None leaves that to the size."""
        height, width = frame_shape(size, self.aspect)
        samples = self._usual_samples(size) if samples is None else samples
        if not 1 <= samples <= MAX_SAMPLES:
            raise InputError(f"samples must be from 1 to {MAX_SAMPLES}, not {samples}")
        paint, band_pixels = self._painter(height, width, samples)
        if (rows := max(band_pixels // width, 1)) >= height:
            return paint(range(height))
        check_room(_PIXEL_BYTES * height * width + _BAND_BYTES, f"a picture of {width} x {height} px")
        picture = Image.new("RGB", (width, height))

        def fill(top: int) -> None:
            picture.paste(paint(range(top, min(top + rows, height))), (0, top))

        watched_map(fill, range(0, height, rows), progress, _BANDS_AT_ONCE)
        return picture

    def preview(self, size: int) -> Image.Image:
        """A small picture that is easy to see."""
        return self.picture(size, 2)

    def with_fields(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def zoomed(self, factor: float, at: tuple[float, float] = (0.5, 0.5)) -> Self:
        """Magnified, with the point `at` in the middle. That is in shares of the picture, from its top left corner."""
        if not _WIDEST_ZOOM <= factor <= self.DEEPEST_ZOOM:
            raise InputError(f"the zoom must be from {_WIDEST_ZOOM:g} to {self.DEEPEST_ZOOM:g}, not {factor:g}")
        if not all(0 <= share <= 1 for share in at):
            raise InputError(
                f"the point to zoom at is in shares of the width and height, from 0,0 to 1,1, not {at[0]:g},{at[1]:g}; "
                "a point of the complex plane is given as --centre"
            )
        return self._zoomed(factor, complex((at[0] - 0.5) * min(self.aspect, 1), (0.5 - at[1]) / max(self.aspect, 1)))

    @abc.abstractmethod
    def recoloured(self, colours: Sequence[str] = (), background: str | None = None) -> Self:
        """`colours` is a list, text with commas, or a scheme's name. Either argument may be left out."""

    @abc.abstractmethod
    def _painter(self, height: int, width: int, samples: int) -> Painter: ...

    @abc.abstractmethod
    def _zoomed(self, factor: float, place: complex) -> Self:
        """`place` is right + i up from the middle, in shares of the frame's longer side."""

    def _usual_samples(self, size: int) -> int:
        return 3 if size <= 2048 else 2

    def _repr_png_(self) -> bytes:
        self.preview(_NOTEBOOK_SIZE).save(file := io.BytesIO(), "PNG")
        return file.getvalue()
