"""Pictures of no fractal at all: nothing here may be called a match."""

import importlib.resources

import matplotlib
import numpy as np
from jaxtyping import Complex, Float
from matplotlib.figure import Figure
from PIL import Image, ImageDraw
from scipy import interpolate, ndimage

from benchmarks import reference
from benchmarks.varied_pictures import Case
from benchmarks.varied_pictures.figures import Colour, font, write_paragraph

Size = tuple[int, int]

# These come inside the packages; scikit-image downloads its other pictures.
_PHOTOGRAPHS = [
    *(("sklearn.datasets.images", f"{name}.jpg") for name in ("china", "flower")),
    *(("skimage.data", f"{name}.jpg") for name in ("hubble_deep_field", "retina", "rocket")),
    *(("skimage.data", f"{name}.png") for name in ("astronaut", "brick", "camera", "cell", "chelsea", "coffee")),
    *(("skimage.data", f"{name}.png") for name in ("coins", "grass", "gravel", "horse", "ihc", "moon")),
]


def distractor(rng: np.random.Generator) -> Case:
    height = int(rng.integers(280, 560))
    size = (round(height * rng.choice([1, 1, 4 / 3, 1.5])), height)
    kinds = (photograph, photograph, text, noise, shapes, shapes, gradient, chart, scribble)
    return {"family": "other"}, kinds[rng.integers(len(kinds))](size, rng)


def photograph(size: Size, rng: np.random.Generator) -> Image.Image:
    package, name = _PHOTOGRAPHS[rng.integers(len(_PHOTOGRAPHS))]
    with importlib.resources.files(package).joinpath(name).open("rb") as file:
        picture = Image.open(file).convert("RGB")
    extent = np.multiply(size, np.divide(picture.size, size).min() * rng.uniform(0.4, 0.99))
    corner = rng.uniform(0, picture.size - extent)
    return picture.resize(size, box=(*corner, *(corner + extent)))


def text(size: Size, rng: np.random.Generator) -> Image.Image:
    ink, paper = ink_and_paper(rng)
    page = Image.new("RGB", size, paper)
    write_paragraph(page, (15, 15, size[0] - 15, size[1] - 15), font(rng, int(rng.choice([11, 14, 20, 40]))), ink, rng)
    return page


def noise(size: Size, rng: np.random.Generator) -> Image.Image:
    """White in each channel, or one white, blurred or 1/f field in a palette."""
    if rng.random() < 0.15:
        return Image.fromarray(rng.integers(0, 256, (*size[::-1], 3), np.uint8))
    field = rng.normal(size=size[::-1])
    if rng.random() < 0.5:
        return _coloured(ndimage.gaussian_filter(field, rng.choice([0, 2, 6, 20])), rng)
    frequency = np.hypot(np.fft.fftfreq(size[1])[:, None], np.fft.rfftfreq(size[0])) + 1 / size[0]
    return _coloured(np.fft.irfft2(np.fft.rfft2(field) / frequency ** rng.uniform(1, 2), field.shape), rng)


def gradient(size: Size, rng: np.random.Generator) -> Image.Image:
    """Linear, elliptical or conical. Round ones are left out, since c = 0 draws them."""
    rows, columns = np.indices(size[::-1])
    plane = (columns + 1j * rows - complex(*rng.uniform(0.2, 0.8, 2) * size)) * np.exp(2j * np.pi * rng.random())
    fields = (plane.real, np.hypot(plane.real, plane.imag * rng.uniform(1.4, 3)), np.angle(plane))
    return _coloured(fields[rng.integers(3)], rng)


def shapes(size: Size, rng: np.random.Generator) -> Image.Image:
    """Discs, rings, ellipses, polygons, stars and spirals.

    One alone is squashed and uneven, since a Julia set draws the circle and an L-system any regular polygon.
    """
    count, paths = rng.choice([1, 1, 2, 3, 6]), []
    for _ in range(count):
        corners, turn = int(rng.integers(3, 9)), np.linspace(0, 1, 400)
        spokes = np.exp(1j * np.pi * (np.arange(2 * corners) + rng.uniform(-0.3, 0.3, 2 * corners)) / corners)
        polygon, star = spokes[::2], spokes * np.tile([1, rng.uniform(0.3, 0.6)], corners)
        circle, spiral = np.exp(2j * np.pi * turn), turn * np.exp(2j * np.pi * corners * turn)
        path = (circle, np.r_[polygon, polygon[0]], np.r_[star, star[0]], spiral)[rng.integers(4)]
        if count == 1 or rng.random() < 0.4:
            path = path.real + 1j * path.imag * rng.uniform(0.4, 0.75)
        paths.append(path * rng.uniform(0.4, 1) * np.exp(2j * np.pi * rng.random()) + complex(*rng.normal(size=2)))
    return drawn(paths, size, rng, filled=rng.random() < 0.4)


def scribble(size: Size, rng: np.random.Generator) -> Image.Image:
    """A random walk, free or on a lattice, or a smooth stroke through random points."""
    if rng.random() < 0.6:
        steps, headings = int(rng.choice([100, 500, 3000])), rng.choice([4, 6, 360])
        return drawn([np.exp(2j * np.pi * rng.integers(headings, size=steps) / headings).cumsum()], size, rng)
    points = rng.random((rng.integers(6, 30), 2)) @ [1, 1j]
    stroke = interpolate.CubicSpline(np.linspace(0, 1, len(points)), points)
    return drawn([stroke(np.linspace(0, 1, 800))], size, rng)


def chart(size: Size, rng: np.random.Generator) -> Image.Image:
    figure = Figure((size[0] / 80, size[1] / 80), 80)
    axes, values = figure.add_subplot(title="Results"), rng.normal(size=(200, 3))
    match rng.integers(5):
        case 0:
            axes.plot(values.cumsum(0))
        case 1:
            axes.scatter(values[:, 0], values[:, 1], c=values[:, 2])
        case 2:
            axes.hist(values[:, 0], 20)
        case 3:
            axes.pie(abs(values[:5, 0]))
        case _:
            axes.contourf(values[:24].reshape(8, 9))
    return reference.figure_pixels(figure)


def _coloured(field: Float[np.ndarray, "height width"], rng: np.random.Generator) -> Image.Image:
    """Smooth, in bands or in two tones."""
    levels = rng.choice([256, 256, 10, 2])
    shades = np.floor((field - field.min()) / np.ptp(field) * (levels - 1e-6)) / (levels - 1)
    palette = matplotlib.colormaps[str(rng.choice(["gray", "viridis", "magma", "hot", "jet", "RdBu"]))]
    return Image.fromarray(palette(shades, bytes=True)).convert("RGB")


def drawn(
    paths: list[Complex[np.ndarray, " point"]], size: Size, rng: np.random.Generator, filled: bool = False
) -> Image.Image:
    ink, paper = ink_and_paper(rng)
    picture, points = Image.new("RGB", size, paper), np.concatenate(paths)
    low, high = complex(points.real.min(), points.imag.min()), complex(points.real.max(), points.imag.max())
    scale = 0.9 * min(size[0] / (high - low).real, size[1] / (high - low).imag)
    pen, width = ImageDraw.Draw(picture), int(rng.choice([1, 2, 3, 6]))
    for path in paths:
        corners = ((path - (low + high) / 2) * scale + complex(*size) / 2).view(float).tolist()
        if filled:
            pen.polygon(corners, ink)
        else:
            pen.line(corners, ink, width)
    return picture


def ink_and_paper(rng: np.random.Generator) -> tuple[Colour, Colour]:
    ink, paper = rng.permutation([rng.integers(0, 100, 3), rng.integers(205, 256, 3)]).tolist()
    return tuple(ink), tuple(paper)
