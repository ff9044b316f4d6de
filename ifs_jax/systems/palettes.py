"""From numbers to colours."""

import colorsys
import functools
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float, UInt8
from PIL import ImageColor

from ifs_jax.colours import colour_list
from ifs_jax.systems.fields import as_hex

Colours = UInt8[np.ndarray, "*pixel 3"]

# In levels of grey, out of 255.
_LEAST_CONTRAST = 40
# The lowest and highest of the 64 levels of a channel in each of the VGA palette's nine rings of hues.
_VGA_RINGS = ((0, 63), (31, 63), (45, 63), (0, 28), (14, 28), (20, 28), (0, 16), (8, 16), (11, 16))
_VGA_GREYS = (0, 5, 8, 11, 14, 17, 20, 24, 28, 32, 36, 40, 45, 50, 56, 63)


def shade(
    values: Float[np.ndarray, "*pixel"], palette: Sequence[str], stops: Sequence[float] | np.ndarray, per_unit: float
) -> Colours:
    """Each colour stands at its stop, and they blend in between, in `per_unit` steps."""
    colours = np.array([ImageColor.getrgb(colour) for colour in palette])
    levels = stops[0] + np.arange(int((stops[-1] - stops[0]) * per_unit) + 1) / per_unit
    table = blend(levels, stops, colours).round().astype(np.uint8)
    return table.take(((values - stops[0]) * per_unit).astype(np.int32), axis=0, mode="clip")


def blend(
    levels: Float[np.ndarray, " level"], stops: Sequence[float] | np.ndarray, colours: Float[np.ndarray, "stop 3"]
) -> Float[np.ndarray, "level 3"]:
    return np.stack([np.interp(levels, stops, channel) for channel in colours.T], -1)


@functools.lru_cache(maxsize=64)
def ramp(palette: tuple[str, ...]) -> UInt8[np.ndarray, "256 3"]:
    """The colours, spread evenly over the levels of a byte."""
    return shade(np.arange(256), palette, np.linspace(0, 255, len(palette)), 1)


def paper_shades(counts: Float[np.ndarray, "*pixel"], extremes: tuple[float, float] | None = None) -> Colours:
    """Cubehelix, from the picture's lowest count to its highest. Those are `extremes`, if this is only a part."""
    lowest, highest = extremes or (counts.min(), counts.max())
    span = max(highest - lowest, 1)
    return cubehelix().take(((counts - lowest) * 256 / span).astype(np.int32), axis=0, mode="clip")


@functools.cache
def cubehelix() -> UInt8[np.ndarray, "256 3"]:
    """Green's (2011) colour scheme with its usual settings: start 0.5, -1.5 turns, hue 1."""
    grey = np.linspace(0, 1, 256)[:, None]
    phase = 2 * np.pi * (0.5 / 3 - 1.5 * grey)
    helix = np.cos(phase) * [-0.14861, -0.29227, 1.97294] + np.sin(phase) * [1.78277, -0.90649, 0.0]
    return (np.clip(grey + grey * (1 - grey) / 2 * helix, 0, 1) * 255).astype(np.uint8)


def fractint_pens(background: str, ink: str, first_pen: int) -> UInt8[np.ndarray, "256 3"]:
    """The VGA's default palette, with the background as pen 0 and the ink as the first pen."""
    bits = np.arange(16)[:, None] >> [2, 1, 0, 3] & 1
    basic = 42 * bits[:, :3] + 21 * bits[:, 3:]
    basic[6, 1] = 21  # Brown, not dark yellow.
    hues = np.array([colorsys.hsv_to_rgb((16 + step) / 24, 1, 1) for step in range(24)])
    rings = [low + (high - low) * hues for low, high in _VGA_RINGS]
    levels = np.concatenate([basic, np.repeat(_VGA_GREYS, 3).reshape(-1, 3), *rings, np.zeros((8, 3))])
    pens = (levels * 255 / 63).round().astype(np.uint8)
    pens[0], pens[first_pen] = ImageColor.getrgb(background), ImageColor.getrgb(ink)
    return pens


def legible(
    inks: Sequence[str], background: str | None, old_inks: Sequence[str], old_background: str
) -> tuple[tuple[str, ...], str]:
    """What is not chosen stays as it was, unless it would hide what is. Then it becomes black or white."""
    inks, paper = tuple(map(as_hex, colour_list(inks))), as_hex(background or old_background)
    if any(abs(_grey(ink) - _grey(paper)) >= _LEAST_CONTRAST for ink in inks or old_inks) or (inks and background):
        return inks or tuple(old_inks), paper
    opposite = "#000000" if _grey(paper) > 127 else "#ffffff"
    return (inks, opposite) if inks else ((opposite,) if background else tuple(old_inks), paper)


def _grey(colour: str) -> float:
    return float(np.dot(ImageColor.getrgb(colour), (0.299, 0.587, 0.114)))
