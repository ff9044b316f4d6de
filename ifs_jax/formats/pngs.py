"""PNGs that carry their system."""

from pathlib import Path
from typing import BinaryIO

from PIL import Image, PngImagePlugin

from ifs_jax.errors import InputError

_KEY = "ifs-jax"
# Past this many pixels, packing hard takes longer than drawing.
_LARGE = 20_000_000


def write_png(picture: Image.Image, system_text: str, file: BinaryIO) -> None:
    notes = PngImagePlugin.PngInfo()
    notes.add_text(_KEY, system_text)
    picture.save(file, "PNG", pnginfo=notes, compress_level=3 if picture.width * picture.height > _LARGE else 6)


def system_text_in(path: Path) -> str:
    """Only the header is read, so the picture's size does not matter."""
    try:
        with PngImagePlugin.PngImageFile(path) as picture:
            return picture.info[_KEY]
    except (SyntaxError, ValueError, KeyError):
        raise InputError("is a picture that carries no system; `ifs-jax infer` finds one from its pixels") from None
