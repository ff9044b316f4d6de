"""Draws the pictures in examples/ with matplotlib, not with the package's renderers.

python -m tools.draw_examples
"""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image

from benchmarks import reference, reference_attractors
from ifs_jax.families.lsystem.system import LSystem

EXAMPLES = Path(__file__).parent.parent / "examples"


def julia(c: complex, iterations: int, palette: str) -> Image.Image:
    plane = np.linspace(-1.6, 1.6, 600) + 1j * np.linspace(1.2, -1.2, 450)[:, None]
    counts, _ = reference.escape(plane, c, iterations)
    return Image.fromarray(matplotlib.colormaps[palette](np.sqrt(counts / iterations), bytes=True)).convert("RGB")


def lines(system: LSystem, heading: float, colour: str, axes_shown: bool) -> Image.Image:
    figure = Figure((6, 4.5), 100, layout="tight")
    axes = figure.add_subplot()
    strokes = reference.turtle_strokes(system) * np.exp(1j * np.radians(heading))
    axes.add_collection(LineCollection(reference.as_lines(strokes), color=colour, linewidth=0.7))
    axes.axis("equal")
    axes.axis(axes_shown)
    return reference.figure_pixels(figure)


def cloud(maps: list[list[float]], count: int) -> Image.Image:
    points, _ = reference_attractors.chaos_points(np.array(maps), count, np.random.default_rng(0))
    figure = Figure((5, 6.5), 100, layout="tight")
    axes = figure.add_subplot()
    axes.plot(points.real, points.imag, ",", color="seagreen")
    axes.axis("off")
    return reference.figure_pixels(figure)


def main() -> None:
    julia(-0.4 + 0.6j, 120, "magma").save(EXAMPLES / "julia.png")
    julia(-0.123 + 0.745j, 40, "YlGnBu").save(EXAMPLES / "rabbit.jpg", quality=90)
    plant = LSystem("X", {"X": "F[+X]F[-X]+X", "F": "FF"}, 24, 7)
    lines(plant, 90, "darkgreen", axes_shown=False).save(EXAMPLES / "plant.png")
    gosper = LSystem("A", {"A": "A+B++B-A--AA-B+", "B": "-A+BB++B+A--A-B"}, 60, 4, draw="AB")
    lines(gosper, 20, "navy", axes_shown=True).save(EXAMPLES / "plot.png")
    # In no catalogue.
    fern = [
        [0.87, 0.07, -0.06, 0.86, 0, 1.3, 0.8],
        [0.16, -0.27, 0.25, 0.2, 0, 1.2, 0.09],
        [-0.18, 0.29, 0.22, 0.19, 0, 0.7, 0.09],
        [0, 0, 0, 0.15, 0, 0, 0.02],
    ]
    cloud(fern, 400_000).save(EXAMPLES / "fern.png")


if __name__ == "__main__":
    main()
