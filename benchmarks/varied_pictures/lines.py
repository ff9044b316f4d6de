"""L-systems and their near misses, drawn with matplotlib, Pillow and an SVG rasteriser."""

import dataclasses
import io
from typing import NamedTuple

import matplotlib
import numpy as np
import resvg_py
from jaxtyping import Complex, Int
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from benchmarks import reference
from benchmarks.varied_pictures import Case
from ifs_jax.families.lsystem.catalogue import classics
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.formats.system_files import system_to_dict
from ifs_jax.pictures.files import to_rgb

_MOST_STROKES = 30_000
_GRADIENTS = ("hsv", "rainbow", "viridis", "jet", "plasma", "summer", "cool", "autumn", "copper", "Blues", "Greens")
_SHADES = 64


class Look(NamedTuple):
    """Strokes of one colour come together, so that each program needs few calls."""

    paths: list[Complex[np.ndarray, "stroke 2"]]
    colours: Int[np.ndarray, "path 3"]
    # Red, green, blue and opacity.
    paper: tuple[int, ...]
    # In pixels: the figure's longer side, and the width of its lines.
    size: float
    width: float


def line_picture(system: LSystem, rng: np.random.Generator) -> Image.Image:
    heading = rng.choice([0, 90, 90.0 * int(rng.integers(4)), rng.uniform(0, 360)])
    strokes = reference.turtle_strokes(system) * np.exp(1j * np.radians(heading))
    strokes = strokes.conj() if rng.random() < 0.5 else strokes
    strokes -= complex(strokes.real.min(), strokes.imag.min())
    steps, size = max(strokes.real.max(), strokes.imag.max()), rng.uniform(300, 900)
    # People choose thick lines only where the figure leaves room for them.
    width = min(rng.choice([0.6, 1, 1, 1, 1.5, 2, 2, 3, 6]), max(size / steps / 2.5, rng.uniform(1, 2)))
    is_dark = rng.random() < 0.3
    paper = rng.integers(0, 50, 3) * (rng.random() < 0.4)
    ink = rng.choice([np.zeros(3, int), rng.integers(0, 110, 3), rng.permutation([0, 110, 200])])
    paper, ink = (paper, 255 - ink) if is_dark else (255 - paper, ink)
    shades, colours = np.zeros(len(strokes), int), ink[None]
    if rng.random() < 0.25:
        by_depth = _is_plant(system) and rng.random() < 0.5
        values = _depths(system) if by_depth else np.arange(len(strokes))
        shades = values * _SHADES // (values.max() + 1)
        colours = matplotlib.colormaps[str(rng.choice(_GRADIENTS))](np.linspace(0.2, 1, _SHADES), bytes=True)[:, :3]
    used = np.unique(shades)
    paths = [strokes[shades == shade] * size / steps for shade in used]
    look = Look(paths, colours[used].astype(int), (*paper.tolist(), 255 * (rng.random() > 0.1)), size, width)
    return to_rgb((_matplotlib, _matplotlib, _pillow, _pillow, _svg)[rng.integers(5)](look, rng))


def _depths(system: LSystem) -> Int[np.ndarray, " stroke"]:
    word = np.array(list(reference.rewritten(system)))
    return np.cumsum((word == "[").astype(int) - (word == "]"))[np.isin(word, list(system.draw))]


def _matplotlib(look: Look, rng: np.random.Generator) -> Image.Image:
    paper, lettering = np.divide(look.paper[:3], 255), "white" if look.paper[0] < 128 else "black"
    figure = Figure((6.4, rng.choice([4.8, 6.4])), look.size / 4.5, facecolor=tuple(paper))
    axes = figure.add_subplot(facecolor=tuple(paper))
    for path, colour in zip(look.paths, look.colours, strict=True):
        # A gap that is not a number lifts the pen, which is far quicker than a line for each stroke.
        points = np.pad(path, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
        line = np.stack([points.real, points.imag], -1)
        width = look.width * 72 / figure.dpi
        axes.add_collection(LineCollection([line], color=colour / 255, linewidth=width, capstyle="projecting"))
    axes.autoscale()
    if rng.random() < 0.65 or not 0.3 < axes.dataLim.width / max(axes.dataLim.height, 1e-6) < 4:
        axes.axis("equal")
    if rng.random() < 0.4:
        axes.tick_params(colors=lettering)
        axes.spines[:].set_color(lettering)
        if rng.random() < 0.3:
            axes.grid(alpha=rng.choice([0.3, 0.5]), linestyle=rng.choice(["-", "-", "--"]))
            axes.set_axisbelow(True)
    else:
        axes.set_axis_off()
    return reference.figure_pixels(figure)


def _framed(look: Look, rng: np.random.Generator) -> tuple[list[Complex[np.ndarray, "stroke 2"]], tuple[int, int]]:
    """The paths within tight or wide margins, and the picture's size."""
    left, top, right, bottom = look.width + rng.uniform(0, rng.choice([3, 30, 30, 150]), 4)
    points = np.concatenate(look.paths)
    size = (int(points.real.max() + left + right) + 1, max(int(points.imag.max() + top + bottom) + 1, 16))
    return [path + complex(left, top) for path in look.paths], size


def _pillow(look: Look, rng: np.random.Generator) -> Image.Image:
    paths, size = _framed(look, rng)
    picture = Image.new("RGBA", size, look.paper)
    pen, width = ImageDraw.Draw(picture), max(round(look.width), 1)
    for path, colour in zip(paths, look.colours.tolist(), strict=True):
        for ends in path.view(float).tolist():
            pen.line(ends, tuple(colour), width)
    return picture


def _svg(look: Look, rng: np.random.Generator) -> Image.Image:
    paths, (width, height) = _framed(look, rng)
    parts = [f'<rect width="100%" height="100%" fill="rgb{look.paper[:3]}"/>' * bool(look.paper[3])]
    for path, colour in zip(paths, look.colours.tolist(), strict=True):
        moves = "".join("M{:.2f} {:.2f}L{:.2f} {:.2f}".format(*ends) for ends in path.view(float).tolist())
        parts.append(f'<path d="{moves}" stroke="rgb{tuple(colour)}"/>')
    style = f'stroke-width="{look.width}" stroke-linecap="{rng.choice(["round", "square"])}"'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" {style}>{"".join(parts)}</svg>'
    return Image.open(io.BytesIO(resvg_py.svg_to_bytes(svg, skip_system_fonts=True)))


def _is_plant(system: LSystem) -> bool:
    """Tilings and snowflakes have brackets too, but lie all round their starting point."""
    if system.angle > 45 or "[" not in "".join(system.rules.values()) or system.rules.get("F") == "":
        return False
    return system.axiom.count("[") < 2 and not any(word in system.name for word in ("tiling", "oily"))


def random_classic(rng: np.random.Generator) -> LSystem:
    """An entry as people draw it: at about its iteration count, and often with another angle or start word."""
    system = classics()[rng.integers(len(classics()))].system
    changes: dict = {"iterations": max(system.iterations + int(rng.integers(-1, 2)), 2)}
    body, chance = "".join(system.rules.values()), rng.random()
    if _is_plant(system):
        changes["angle"] = round(system.angle * rng.uniform(0.7, 1.4), 1) if chance < 0.6 else system.angle
        if rng.random() < 0.2:
            changes["draw"] = "".join(sorted({*system.draw, *system.rules} - {*system.move}))
    elif chance < 0.25 and body.count("+") == body.count("-") and len(system.axiom) <= 2 and "[" not in body:
        changes["angle"] = round(system.angle + rng.uniform(-12, 12), int(rng.integers(2)))
    elif chance > 0.7 and system.axiom[0] in system.draw and system.axiom[0] in system.rules:
        sides = int(rng.choice([1, 3, 4]))
        if (turns := 360 / sides / system.angle).is_integer():
            changes["axiom"] = (str(rng.choice(["+", "-"])) * int(turns)).join(system.axiom[0] * sides)
    return dataclasses.replace(system, **changes)


def _is_drawable(system: LSystem) -> bool:
    return 12 <= system.turtle.sizes(system.iterations)[-1, 0] <= _MOST_STROKES


def classic(rng: np.random.Generator) -> Case:
    while not _is_drawable(system := random_classic(rng)):
        pass
    return system_to_dict(system), line_picture(system, rng)


def mutant(rng: np.random.Generator) -> LSystem:
    """A classic with one symbol added or its angle a little off, which the catalogue very nearly draws."""
    while True:
        system = random_classic(rng)
        letter = str(rng.choice(list(system.rules)))
        body, place = system.rules[letter], rng.integers(len(system.rules[letter]) + 1)
        rules = dict(system.rules) | {
            letter: body[:place] + str(rng.choice(["F", "[+F]", "[-F]", "[F]"])) + body[place:]
        }
        changes = [{"rules": rules}, {"axiom": system.axiom + "+F"}, {"angle": system.angle + rng.uniform(-1, 1)}]
        system = dataclasses.replace(system, **changes[rng.choice(3, p=[0.6, 0.2, 0.2])])  # type: ignore[arg-type]
        if _is_drawable(system):
            return system


def near_miss(rng: np.random.Generator) -> Case:
    system = mutant(rng)
    return system_to_dict(system), line_picture(system, rng)
