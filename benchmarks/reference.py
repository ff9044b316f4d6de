"""Slow, obvious drawing code that shares nothing with the package's renderers. Tests and benchmarks compare with it."""

import cmath
import math

import numpy as np
from jaxtyping import Complex, Float, Int
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from PIL import Image

from ifs_jax.families.lsystem.system import LSystem

Strokes = Complex[np.ndarray, "stroke 2"]


def rewritten(system: LSystem) -> str:
    word = system.axiom
    for _ in range(system.iterations):
        word = word.translate({ord(letter): body for letter, body in system.rules.items()})
    return word


def turtle_strokes(system: LSystem) -> Strokes:
    here, degrees, sign = 0j, 0.0, 1
    stack, strokes = [], []
    for symbol in rewritten(system):
        match symbol:
            case "+" | "-":
                degrees += system.angle * (sign if symbol == "+" else -sign)
            case "|":
                degrees += 180
            case "!":
                sign = -sign
            case "[":
                stack.append((here, degrees))
            case "]":
                here, degrees = stack.pop()
            case _ if symbol in system.draw + system.move:
                there = here + cmath.rect(1, math.radians(degrees))
                if symbol in system.draw:
                    strokes.append((here, there))
                here = there
    return np.array(strokes, complex).reshape(-1, 2)


def figure_pixels(figure: Figure) -> Image.Image:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def as_lines(strokes: Strokes) -> list[Float[np.ndarray, "2 2"]]:
    return list(np.stack([strokes.real, strokes.imag], -1))


def paper_lsystem_picture(system: LSystem) -> Image.Image:
    """The paper's route: matplotlib, 3.1 px lines on 5,120 px, reduced to 256."""
    figure = Figure((5, 5), 1024, facecolor="black")
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    axes.add_collection(LineCollection(as_lines(turtle_strokes(system)), color="white", linewidth=3.1 * 72 / 1024))
    axes.axis("equal")
    return figure_pixels(figure).resize((256, 256))


def paper_plane(zoom: float) -> Complex[np.ndarray, "512 512"]:
    rows, columns = np.mgrid[:512, :512]
    return ((2 * columns / 511 - 1) + 1j * (2 * (512 - rows) / 511 - 1)) / zoom


def escape(
    plane: Complex[np.ndarray, "*pixel"], c: complex | np.ndarray, iterations: int, radius: float = 2, power: int = 2
) -> tuple[Int[np.ndarray, "*pixel"], Float[np.ndarray, "*pixel"]]:
    """Escape counts in double precision, and |z| at the escape."""
    z, counts, offsets = plane.copy(), np.zeros(plane.shape, int), np.broadcast_to(c, plane.shape)
    for _ in range(iterations):
        inside = abs(z) < radius
        counts[inside] += 1
        z[inside] = z[inside] ** power + offsets[inside]
    return counts, abs(z)
