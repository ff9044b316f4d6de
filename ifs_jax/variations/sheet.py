"""A contact sheet: small pictures in rows, each with a label."""

import math
import textwrap
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from ifs_jax.errors import printable
from ifs_jax.parallel import watched_map
from ifs_jax.progress import Progress, unwatched
from ifs_jax.systems import System

_GAP, _LINES = 10, 3


def contact_sheet(cells: Sequence[tuple[System, str]], size: int, progress: Progress = unwatched) -> Image.Image:
    """`size` is each picture's longer side."""
    pictures = watched_map(lambda cell: cell[0].preview(size), cells, progress)
    font_size = max(size // 22, 11)
    font, line = ImageFont.load_default(font_size), round(1.3 * font_size)
    width, height = max(pictures[0].width, 160) + _GAP, pictures[0].height + _LINES * line + _GAP
    columns = math.ceil(math.sqrt(len(cells)))
    sheet = Image.new("RGB", (columns * width + _GAP, math.ceil(len(cells) / columns) * height + _GAP), "#e8e8e8")
    draw = ImageDraw.Draw(sheet)
    for index, (picture, (_, label)) in enumerate(zip(pictures, cells, strict=True)):
        left, top = index % columns * width + _GAP, index // columns * height + _GAP
        sheet.paste(picture, (left, top))
        room = int((width - _GAP) / (0.6 * font_size))
        lines = [part for text in label.split("\n") for part in textwrap.wrap(printable(text), room)]
        lines[_LINES - 1 :] = [lines[_LINES - 1][:-3] + "..."] if len(lines) > _LINES else lines[_LINES - 1 :]
        for row, text in enumerate(lines):
            draw.text((left, top + picture.height + 3 + row * line), text, "black", font)
    return sheet
