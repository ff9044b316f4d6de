"""Affine attractors as people draw them: dots, scatter plots, densities and filled polygons."""

from typing import Any, NamedTuple

import matplotlib
import numpy as np
from jaxtyping import Complex, Float, Int
from matplotlib.figure import Figure
from PIL import Image, ImageDraw
from scipy.spatial import ConvexHull

from benchmarks import reference
from benchmarks.reference_attractors import (
    Maps,
    Points,
    applied,
    as_xy,
    chaos_points,
    corner_and_extent,
    even_points,
    images,
)
from benchmarks.varied_pictures import Case
from benchmarks.varied_pictures.figures import phrase

View = Float[np.ndarray, " 7"]

_COLOUR_MAPS = ("viridis", "inferno", "magma", "hot", "gray", "gray_r", "Greens", "Blues", "jet", "cubehelix")
_MOST_MARKERS = 200_000


class Colours(NamedTuple):
    paper: Int[np.ndarray, " 3"]
    inks: Int[np.ndarray, "map 3"]
    name: str


def cloud_picture(maps: Maps, view: View, rng: np.random.Generator) -> Case:
    """A chaos game seen through `view`, which is a map's row. It comes with a description of its look."""
    look = str(rng.choice(["dots", "scatter", "shaded", "log-density"], p=[0.4, 0.3, 0.12, 0.18]))
    size = round(300 * 5 ** rng.random())
    fewest, most = {"dots": (5000, 2e6), "scatter": (5000, _MOST_MARKERS)}.get(look, (1e5, 2e6))
    count = round(fewest * (most / fewest) ** rng.random())
    points, makers = chaos_points(maps, count, rng)
    points, about = applied(view, points), {"look": look, "size": size, "count": count}
    if look in ("shaded", "log-density"):
        name = str(rng.choice(_COLOUR_MAPS))
        return about | {"colours": name}, _density(points, size, look == "log-density", name, rng)
    colours = _colours(len(maps), rng)
    if look == "scatter":
        details, picture = _scatter(points, makers, size, colours, rng)
        return about | {"colours": colours.name} | details, picture
    places, (width, height) = _framed(points, size, rng)
    pixels = np.full((height, width, 3), colours.paper, np.uint8)
    pixels[places.imag.astype(int), places.real.astype(int)] = colours.inks[makers]
    return about | {"colours": colours.name}, Image.fromarray(pixels)


def polygon_picture(maps: Maps, view: View, depth: int, rng: np.random.Generator) -> Case:
    """The images of the attractor's convex hull after `depth` rounds."""
    points = even_points(maps, 300)
    corners = pieces = points[ConvexHull(as_xy(points)).vertices]
    for _ in range(depth):
        pieces = images(maps, pieces.ravel())
    size, colours, smoothing = round(400 * 3 ** rng.random()), _colours(len(maps), rng), int(rng.choice([1, 3]))
    places, (width, height) = _framed(applied(view, pieces), size, rng)
    picture = Image.new("RGB", (width * smoothing, height * smoothing), tuple(colours.paper.tolist()))
    pen = ImageDraw.Draw(picture)
    for group, ink in zip(places.reshape(len(maps), -1, len(corners)), colours.inks.tolist(), strict=True):
        for piece in (group * smoothing).view(float).tolist():
            pen.polygon(piece, tuple(ink))
    return {"look": "polygons", "size": size, "depth": depth, "colours": colours.name}, picture.reduce(smoothing)


def _colours(count: int, rng: np.random.Generator) -> Colours:
    paper = rng.integers(0, 50, 3) * (rng.random() < 0.4)
    ink = rng.choice([np.zeros(3, int), rng.integers(0, 110, 3), rng.permutation([0, 110, 200]), np.array([0, 128, 0])])
    paper, ink = (paper, 255 - ink) if rng.random() < 0.4 else (255 - paper, ink)
    if rng.random() < 0.25:
        inks = matplotlib.colormaps[str(rng.choice(["tab10", "Dark2"]))](rng.permutation(8), bytes=True)[:, :3]
        return Colours(paper, np.resize(inks, (count, 3)).astype(int), "by map")
    return Colours(paper, np.tile(ink, (count, 1)), "one ink")


def _framed(
    points: Complex[np.ndarray, "*point"], size: int, rng: np.random.Generator
) -> tuple[Complex[np.ndarray, "*point"], tuple[int, int]]:
    """Column + i row within tight or wide margins, and the picture's width and height."""
    low, extent = corner_and_extent(points.conj())
    left, top, right, bottom = rng.uniform(0, size * rng.choice([0.005, 0.05, 0.05, 0.15]), 4)
    scale = min((size - 1 - left - right) / extent.real, (size - 1 - top - bottom) / extent.imag)
    width, height = int(extent.real * scale + left + right) + 1, int(extent.imag * scale + top + bottom) + 1
    spare = complex(size - width, size - height) * (rng.random() < 0.4)
    places = (points.conj() - low) * scale + complex(left, top) + spare / 2
    return places, (width + int(spare.real), height + int(spare.imag))


def _density(points: Points, size: int, is_log: bool, colour_map: str, rng: np.random.Generator) -> Image.Image:
    places, (width, height) = _framed(points, size, rng)
    hits = np.bincount(as_xy(places).astype(int) @ [1, width], minlength=width * height).reshape(height, width)
    # A linear scale is cut off, or a few crowded pixels would leave the rest unseen.
    shades = np.log1p(hits) / np.log1p(hits.max()) if is_log else hits / np.percentile(hits[hits > 0], 95)
    return Image.fromarray(matplotlib.colormaps[colour_map](shades, bytes=True)).convert("RGB")


def _scatter(
    points: Points, makers: Int[np.ndarray, " point"], size: int, colours: Colours, rng: np.random.Generator
) -> tuple[dict[str, Any], Image.Image]:
    paper, lettering = tuple(colours.paper / 255), "white" if colours.paper[0] < 128 else "black"
    inches = ((6.4, 4.8), (6, 6), (8, 8), (6, 9))[rng.integers(4)]
    figure = Figure(inches, max(size, 480) / max(inches), facecolor=paper)
    axes = figure.add_subplot(facecolor=paper)
    marker, opacity = float(rng.choice([1.2, 1.5, 2, 2, 3, 4])), float(rng.choice([1, 1, 1, 0.5]))
    area = (marker * 72 / figure.dpi) ** 2
    for maker, ink in enumerate(colours.inks / 255):
        own = points[makers == maker]
        axes.scatter(own.real, own.imag, area, color=ink, alpha=opacity, linewidths=0)
    if is_equal := bool(rng.random() < 0.5):
        axes.set_aspect("equal")
    if has_title := bool(rng.random() < 0.5):
        axes.set_title(phrase(rng), color=lettering)
    axes.tick_params(colors=lettering)
    axes.spines[:].set_color(lettering)
    if not (has_axes := bool(rng.random() < 0.5)):
        axes.set_axis_off()
    details = {"marker": marker, "axes": has_axes, "title": has_title, "equal_axes": is_equal}
    return details, reference.figure_pixels(figure)
