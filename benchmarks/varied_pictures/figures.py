"""What happens to a picture between its program and its reader."""

import io
from pathlib import Path

import matplotlib
import matplotlib.style
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont, ImageOps

from benchmarks import reference
from ifs_jax.pictures.imaging import Box

Colour = tuple[int, ...]
Placed = tuple[Image.Image, Box]

_FONTS = (
    "DejaVuSans",
    "DejaVuSans-Bold",
    "DejaVuSans-Oblique",
    "DejaVuSansMono",
    "DejaVuSerif",
    "STIXGeneral",
    "cmr10",
)
_STYLES = ("default", "default", "default", "dark_background", "ggplot", "classic", "bmh", "seaborn-v0_8")
_PROSE = (
    "The Julia set of a quadratic map is the boundary of all points whose orbits stay bounded while a Lindenmayer "
    "system rewrites every letter in parallel and Turtle graphics draw the Koch curve Dragon or Plant after many "
    "iterations with Escape time shown by colour Fractal dimension depends on angle depth and zoom"
)


def worn(picture: Image.Image, rng: np.random.Generator) -> Image.Image:
    """A quarter are reduced, and a quarter saved as JPEG."""
    if rng.random() < 0.25:
        factor = rng.uniform(0.5, 0.9)
        picture = picture.resize((round(picture.width * factor), round(picture.height * factor)))
    if rng.random() < 0.25:
        picture.save(file := io.BytesIO(), "JPEG", quality=int(rng.integers(65, 96)))
        picture = Image.open(file)
    return picture


def dressed(picture: Image.Image, rng: np.random.Generator) -> Placed:
    """An RGB picture at its own size in one of the surroundings below, and where it lies in them."""
    return (plotted, plotted, framed, captioned, in_window, on_page)[rng.integers(6)](picture, rng)


def plotted(picture: Image.Image, rng: np.random.Generator) -> Placed:
    """matplotlib's imshow, with or without axes, a title and a colour bar."""
    dpi = int(rng.choice([72, 100, 100, 128]))
    left, top, right, bottom = (round(dpi * rng.uniform(low, low + 0.4)) for low in (0.8, 0.45, 0.2, 0.65))
    bar_side, bar_room = str(rng.choice(["", "", "", "right", "right", "left", "bottom"])), dpi
    left, right, bottom = (
        room + bar_room * (bar_side == side) for room, side in ((left, "left"), (right, "right"), (bottom, "bottom"))
    )
    size = np.array([left + picture.width + right, top + picture.height + bottom])

    def place(*rectangle: float) -> tuple[float, ...]:
        return tuple(np.divide(rectangle, np.tile(size, 2)))

    with matplotlib.style.context(str(rng.choice(_STYLES))):
        # The canvas rounds its size down.
        figure = Figure(tuple((size + 1e-6) / dpi), dpi)
        axes = figure.add_subplot(position=place(left, bottom, *picture.size))
        extent = (-1.6, 1.6, -1.2, 1.2) if rng.random() < 0.6 else None
        axes.imshow(picture, aspect="auto", extent=extent, interpolation="nearest")
        axes.grid(False)
        if rng.random() < 0.75:
            axes.set_title(phrase(rng))
        if rng.random() < 0.5:
            axes.set(xlabel="Re(z)", ylabel="Im(z)")
        if rng.random() < 0.25:
            axes.set_axis_off()
        if bar_side:
            thickness = dpi * rng.uniform(0.12, 0.25)
            rectangle = {
                "right": (left + picture.width + dpi * rng.uniform(0.08, 0.3), bottom, thickness, picture.height),
                "left": (0.7 * dpi, bottom, thickness, picture.height),
                "bottom": (left, 0.65 * dpi, picture.width, thickness),
            }[bar_side]
            scale = ScalarMappable(
                Normalize(0, rng.choice([1, 50, 256])), rng.choice(["viridis", "hot", "gray", "jet"])
            )
            bar = figure.add_subplot(position=place(*rectangle))
            figure.colorbar(scale, bar, location=bar_side, label=rng.choice(["", "iterations"]))
        return reference.figure_pixels(figure), (left, top, left + picture.width, top + picture.height)


def framed(picture: Image.Image, rng: np.random.Generator) -> Placed:
    """An uneven border, a ruled frame or a double one."""
    placed, paper = _whole(picture), _paper(rng)
    if rng.random() < 0.3:
        placed = _padded(placed, rng.integers(3, 25, 4), paper)
    for rule in range(rng.integers(3)):
        placed = _padded(placed, [rule * rng.integers(2, 8)] * 4, paper)
        placed = _padded(placed, [rng.choice([1, 1, 2, 3, 8])] * 4, _ink_for(paper, rng))
    return _padded(placed, rng.integers(4, 80, 4), paper) if placed[0] == picture or rng.random() < 0.7 else placed


def captioned(picture: Image.Image, rng: np.random.Generator) -> Placed:
    """A line or two above or below, on a strip or on the picture's own background."""
    paper = _paper(rng) if rng.random() < 0.5 else tuple(np.asarray(picture)[0, 0].tolist())
    size, above, count = int(rng.integers(12, 28)), rng.random() < 0.4, rng.choice([1, 1, 2])
    room = round(size * (1.3 * count + rng.uniform(0.7, 2)))
    page, box = _padded(_whole(picture), (0, room * above, 0, room * (not above)), paper)
    middle = room / 2 if above else page.height - room / 2
    x, anchor = (page.width / 2, "mm") if rng.random() < 0.6 else (10, "lm")
    text = "\n".join(phrase(rng) for _ in range(count))
    ImageDraw.Draw(page).text((x, middle), text, _ink_for(paper, rng), font(rng, size), anchor)
    return page, box


def in_window(picture: Image.Image, rng: np.random.Generator) -> Placed:
    """A screenshot with a title bar and perhaps a toolbar, a status bar, an outline and some desktop."""
    chrome = (int(rng.choice([45, 60, 212, 236, 246])),) * 3
    title_colour = chrome if rng.random() < 0.3 else tuple(rng.integers(0, 256, 3).tolist())
    title, tools, status = (int(rng.integers(22, 40)) * (rng.random() < chance) for chance in (1, 0.7, 0.5))
    side = int(rng.choice([0, 0, 4, 30]))
    placed = _padded(_padded(_whole(picture), (side, tools, side, status), chrome), (0, title, 0, 0), title_colour)
    window, pen, letters = placed[0], ImageDraw.Draw(placed[0]), font(rng, 13)
    pen.text((10, title / 2), phrase(rng), _ink_for(title_colour, rng), letters, "lm")
    for x in range(window.width - 60, window.width - 10, 20):
        pen.circle((x, title / 2), 6, tuple(rng.integers(0, 256, 3).tolist()))
    for x in range(8, 8 + 28 * rng.integers(3, 9) * bool(tools), 28):
        icon = (x + 8, title + tools / 2, 8)
        pen.regular_polygon(icon, int(rng.integers(3, 7)), 0, _paper(rng), _ink_for(chrome, rng))
    if status:
        pen.text((8, window.height - status / 2), phrase(rng), _ink_for(chrome, rng), letters, "lm")
    if rng.random() < 0.5:
        placed = _padded(placed, [1] * 4, (120, 120, 120))
    return _padded(placed, rng.integers(5, 60, 4), _paper(rng)) if rng.random() < 0.4 else placed


def on_page(picture: Image.Image, rng: np.random.Generator) -> Placed:
    """A slide with a heading and text beside the picture, or a page with paragraphs above and below it."""
    paper, size = _paper(rng), int(rng.integers(12, 22))
    ink, letters, is_slide = _ink_for(paper, rng), font(rng, size), rng.random() < 0.5
    margins = rng.permutation([40, 400]).tolist() if is_slide else [int(rng.integers(60, 160))] * 2
    page, box = _padded(_whole(picture), (margins[0], 110 if is_slide else 170, margins[1], 150), paper)
    if is_slide:
        ImageDraw.Draw(page).text((40, 30), phrase(rng), ink, font(rng, 2 * size))
        x = 40 if margins[0] > margins[1] else box[2] + 30
        blocks = [(x, box[1], x + 330, box[3])]
    else:
        blocks = [(30, 25, page.width - 30, box[1] - 15), (30, box[3] + 20, page.width - 30, page.height - 20)]
    for block in blocks:
        write_paragraph(page, block, letters, ink, rng)
    return page, box


def write_paragraph(
    page: Image.Image, box: Box, letters: ImageFont.FreeTypeFont, ink: Colour, rng: np.random.Generator
) -> None:
    left, top, right, bottom = box
    pitch = round(letters.size * rng.uniform(1.25, 1.7))
    for y in range(top, bottom - pitch, pitch):
        words = list(rng.choice(_PROSE.split(), int((right - left) / letters.size / 2.5) + 1))
        while letters.getlength(" ".join(words)) > right - left:
            words.pop()
        ImageDraw.Draw(page).text((left, y), " ".join(words), ink, letters)


def phrase(rng: np.random.Generator) -> str:
    words = " ".join(rng.choice(_PROSE.split(), rng.integers(2, 5))).capitalize()
    number, c = rng.integers(1, 13), complex(*rng.uniform(-1, 1, 2))
    choices = [words, words, f"Figure {number}: {words}", f"{words}, n = {number}", f"c = {c.real:.3f} {c.imag:+.3f}i"]
    return str(rng.choice(choices))


def font(rng: np.random.Generator, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", f"{rng.choice(_FONTS)}.ttf"), size)


def _whole(picture: Image.Image) -> Placed:
    return picture, (0, 0, *picture.size)


def _padded(placed: Placed, widths: ArrayLike, colour: Colour) -> Placed:
    """`widths` are left, top, right and bottom."""
    picture, box = placed
    left, top, right, bottom = np.asarray(widths).tolist()
    moved = (box[0] + left, box[1] + top, box[2] + left, box[3] + top)
    return ImageOps.expand(picture, (left, top, right, bottom), colour), moved


def _paper(rng: np.random.Generator) -> Colour:
    choices = np.array([[255] * 3, [0] * 3, rng.integers(215, 256, 3), rng.integers(0, 256, 3)])
    return tuple(rng.choice(choices, p=[0.5, 0.2, 0.15, 0.15]).tolist())


def _ink_for(paper: Colour, rng: np.random.Generator) -> Colour:
    shade = int(rng.choice([0, 0, 30, 70]))
    return (shade if sum(paper) > 384 else 255 - shade,) * 3
