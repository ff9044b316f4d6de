"""Field types, frames and limits that the families share."""

import re
from typing import Annotated, Any

import numpy as np
from jaxtyping import Float
from PIL import ImageColor
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, PlainSerializer

from ifs_jax.errors import InputError

USUAL_SIZE, MAX_SIDE = 1024, 16_384
Plane = Float[np.ndarray, "height width"]
STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)
# The product of two such numbers is still finite in single precision.
_LARGEST = 1e15


def _to_complex(value: Any) -> complex:
    try:
        if isinstance(value, list | tuple):
            real, imaginary = value
            value = complex(real, imaginary)
        if abs(value) <= _LARGEST:
            return complex(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError("must be two finite numbers up to 1e15, such as [-0.8, 0.156]")


def _check_scale(value: float) -> float:
    if not 1 / _LARGEST <= value <= _LARGEST:
        raise ValueError("must be from 1e-15 to 1e15")
    return value


def as_hex(colour: str) -> str:
    try:
        # A shell takes # for the start of a comment, so it may be left out.
        return hex_colour(ImageColor.getrgb(re.sub(r"^(?=[0-9a-fA-F]{6}$)", "#", colour))[:3])
    except ValueError:
        raise InputError(f"{colour!r} is not a colour; use a name such as navy, or #rrggbb") from None


def hex_colour(rgb: Any) -> str:
    return "#" + "".join(f"{min(max(round(float(channel)), 0), 255):02x}" for channel in rgb)


Point = Annotated[complex, BeforeValidator(_to_complex), PlainSerializer(lambda z: [z.real, z.imag])]
Colour = Annotated[str, AfterValidator(as_hex)]
Positive = Annotated[float, Field(gt=0), AfterValidator(_check_scale)]


def frame_shape(size: int, aspect: float) -> tuple[int, int]:
    """(height, width) of a frame whose longer side is `size` and whose width is `aspect` times its height."""
    if not 1 <= size <= MAX_SIDE:
        raise InputError(f"the size must be from 1 to {MAX_SIDE:,} pixels, not {size:,}")
    return max(round(size / max(aspect, 1)), 1), max(round(size * min(aspect, 1)), 1)
