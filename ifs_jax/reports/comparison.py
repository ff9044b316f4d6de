"""A picture beside its redrawing."""

from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image, ImageChops

from ifs_jax.systems import System

_LARGEST_PANEL = 1024
_GAP = 8


class Panels(NamedTuple):
    input: Image.Image
    redrawing: Image.Image
    difference: Image.Image


def panels(picture: Image.Image, system: System) -> Panels:
    redrawing = system.picture(min(max(picture.size), _LARGEST_PANEL))
    shown = picture.resize(redrawing.size, reducing_gap=3)
    return Panels(shown, redrawing, ImageChops.difference(shown, redrawing))


def side_by_side(pictures: Sequence[Image.Image]) -> Image.Image:
    width, height = pictures[0].size
    sheet = Image.new("RGB", (len(pictures) * (width + _GAP) - _GAP, height), "grey")
    for place, picture in enumerate(pictures):
        sheet.paste(picture, (place * (width + _GAP), 0))
    return sheet
