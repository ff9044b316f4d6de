"""Draws pictures with known answers in many looks, with matplotlib and Pillow instead of the package's renderers.

python -m benchmarks.varied_pictures KIND COUNT SEED FOLDER
"""

import argparse
import dataclasses
import io
import json
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from benchmarks import reference
from ifs_jax.catalogue import classics
from ifs_jax.formats.system_files import system_to_dict
from ifs_jax.systems import LSystem

Case = tuple[dict[str, Any], Image.Image]
PALETTES = ("viridis", "magma", "hot", "gray", "gray_r", "twilight", "jet", "Blues", "turbo", "RdBu", "prism", "tab20")


def worn(picture: Image.Image, rng: np.random.Generator) -> Image.Image:
    """A quarter are reduced, and a quarter saved as JPEG."""
    if rng.random() < 0.25:
        factor = rng.uniform(0.5, 0.9)
        picture = picture.resize((round(picture.width * factor), round(picture.height * factor)))
    if rng.random() < 0.25:
        picture.save(file := io.BytesIO(), "JPEG", quality=int(rng.integers(65, 96)))
        picture = Image.open(file)
    return picture


def escape_picture(rng: np.random.Generator, c: complex | None, power: int = 2) -> Image.Image:
    """A Julia set, or with no c the Mandelbrot set."""
    height = int(rng.integers(300, 600))
    width = round(height * rng.choice([1, 1, 4 / 3, 1.5]))
    half = rng.uniform(1.1, 2) if rng.random() < 0.8 else rng.uniform(0.4, 1.1)
    stretch = width / height if rng.random() < 0.8 else 1
    plane: np.ndarray = half * (stretch * np.linspace(-1, 1, width) + 1j * np.linspace(1, -1, height)[:, None])
    if rng.random() < 0.15:
        plane *= np.exp(2j * np.pi * rng.random())
    if rng.random() < 0.25:
        plane = plane + half * complex(*rng.uniform(-0.3, 0.3, 2))
    depth, radius = int(rng.choice([30, 50, 100, 256, 500])), float(rng.choice([2, 2, 2, 4, 10, 100]))
    counts, modulus = reference.escape(plane, plane - 0.5 if c is None else c, depth, radius, power)
    values = counts.astype(float)
    if rng.random() < 0.3:
        values += np.where(counts < depth, 1 - np.log2(np.log(np.maximum(modulus, radius)) / np.log(radius)), 0)
    values = np.maximum(values, 0) ** rng.choice([1, 0.5])
    shades = values / values.max() if rng.random() < 0.8 else values / rng.uniform(4, 20) % 1
    pixels = matplotlib.colormaps[str(rng.choice(PALETTES))](shades, bytes=True)[..., :3].copy()
    if rng.random() < 0.4:
        pixels[counts == depth] = 0
    if rng.random() < 0.8:
        return Image.fromarray(pixels)
    figure = Figure(dpi=110)
    figure.add_subplot(title="Escape time").imshow(pixels)
    return reference.figure_pixels(figure)


def julia(rng: np.random.Generator) -> Case:
    """c lies within about 0.03 of the Mandelbrot set's edge."""
    choices = rng.uniform(-1.8, 0.5, 500) + 1j * rng.uniform(-1.1, 1.1, 500)
    counts, _ = reference.escape(np.zeros(500, complex), choices, 200)
    c = choices[(counts > 15) & (counts < 200)][0] + complex(*rng.normal(0, 0.02, 2))
    return {"family": "julia", "c": [c.real, c.imag]}, escape_picture(rng, c)


def other_escape(rng: np.random.Generator) -> Case:
    """Mandelbrot sets and Julia sets of higher powers: nothing here may be called a match."""
    if rng.random() < 0.3:
        return {"family": "other"}, escape_picture(rng, None)
    return {"family": "other"}, escape_picture(rng, complex(*rng.uniform(-0.8, 0.8, 2)), int(rng.integers(3, 5)))


def line_picture(system: LSystem, rng: np.random.Generator) -> Image.Image:
    strokes = reference.turtle_strokes(system) * np.exp(1j * np.radians(rng.choice([0, 90, rng.uniform(0, 360)])))
    strokes = strokes.conj() if rng.random() < 0.5 else strokes
    ink, paper = rng.permutation([rng.uniform(0, 0.4, 3), rng.uniform(0.8, 1, 3)])
    if rng.random() < 0.5:
        figure = Figure(dpi=rng.uniform(80, 160), facecolor=tuple(paper))
        axes = figure.add_subplot(facecolor=tuple(paper))
        axes.add_collection(LineCollection(reference.as_lines(strokes), color=ink, linewidth=rng.uniform(0.4, 1.5)))
        axes.axis("equal")
        axes.axis("on" if rng.random() < 0.4 else "off")
        return reference.figure_pixels(figure)
    strokes -= complex(strokes.real.min(), strokes.imag.min())
    strokes = strokes * rng.uniform(300, 900) / max(strokes.real.max(), strokes.imag.max()) + 20 + 20j
    size = (int(strokes.real.max()) + 20, int(strokes.imag.max()) + 20)
    picture = Image.new("RGB", size, tuple((paper * 255).astype(int)))
    pen, width = ImageDraw.Draw(picture), int(rng.choice([1, 1, 2, 3]))
    for start, end in strokes:
        pen.line([start.real, start.imag, end.real, end.imag], tuple((ink * 255).astype(int)), width)
    return picture


def random_classic(rng: np.random.Generator) -> LSystem:
    system = classics()[rng.integers(len(classics()))].system
    is_plant = system.angle < 50 and "[" in "".join(system.rules.values()) and system.rules.get("F") != ""
    angle = round(rng.uniform(15, 45), 1) if is_plant and rng.random() < 0.6 else system.angle
    return dataclasses.replace(system, angle=angle, iterations=max(system.iterations + int(rng.integers(-1, 2)), 2))


def classic(rng: np.random.Generator) -> Case:
    while (system := random_classic(rng)).turtle.sizes(system.iterations)[-1, 0] > 40_000:
        pass
    return system_to_dict(system), line_picture(system, rng)


def near_miss(rng: np.random.Generator) -> Case:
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
        if system.turtle.sizes(system.iterations)[-1, 0] <= 40_000:
            return system_to_dict(system), line_picture(system, rng)


KINDS = {"julia": julia, "other-escape": other_escape, "classic": classic, "near-miss": near_miss}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    for name, kind in (("count", int), ("seed", int), ("folder", Path)):
        parser.add_argument(name, type=kind)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    truth = []
    for index in range(options.count):
        rng = np.random.default_rng([options.seed, index])
        system, picture = KINDS[options.kind](rng)
        worn(picture, rng).save(options.folder / f"{index:04}.png")
        truth.append({"picture": f"{index:04}.png", "system": system})
    (options.folder / "truth.json").write_text(json.dumps(truth, indent=1))


if __name__ == "__main__":
    main()
