"""Julia sets, Mandelbrot sets and their look-alikes, in double precision and coloured as other programs do it."""

from typing import Any, NamedTuple

import matplotlib
import numba
import numpy as np
from jaxtyping import Bool, Complex, Float, Int, UInt8
from matplotlib.figure import Figure
from PIL import Image, ImageDraw
from scipy import ndimage

from benchmarks import reference
from benchmarks.varied_pictures import Case

Rng = np.random.Generator
Plane = Complex[np.ndarray, "height width"]
Pixels = UInt8[np.ndarray, "height width 3"]

PALETTES = ("viridis", "magma", "hot", "gray", "gray_r", "twilight", "jet", "Blues", "turbo", "RdBu", "hsv", "tab20")
# z^2 + c; higher powers; the Burning Ship; the Tricorn; and z^2 + c with a slight cubic term.
QUADRATIC, CUBIC, QUARTIC, SHIP, TRICORN, WARPED = range(6)
_ZOOM_DEPTH = 1000
_FOREIGN = {
    "sine": lambda z, c: (1 + 0.4 * c) * np.sin(z),
    "exponential": lambda z, c: c * np.exp(z),
    "rational": lambda z, c: z * z + 0.1 * c / z**3,
    "cubic with a linear term": lambda z, c: z**3 + 1.3 * c * z + 0.4j,
}


class Orbits(NamedTuple):
    counts: Int[np.ndarray, "height width"]
    last: Plane
    slope: Plane
    nearest: Float[np.ndarray, "height width"]


@numba.njit(cache=True)
def _follow(
    starts: Plane, offsets: Plane, depth: int, radius: float, formula: int, sweeps: bool, cubic: complex = 0j
) -> Orbits:
    out = Orbits(np.zeros(starts.shape, np.int64), starts.copy(), starts.copy(), np.zeros(starts.shape))
    for pixel in np.ndindex(starts.shape):
        z, c, slope, nearest, count = complex(starts[pixel]), offsets[pixel], 1 + 0j, np.inf, 0
        while count < depth and z.real**2 + z.imag**2 < radius**2:
            nearest, count = min(nearest, z.real**2 + z.imag**2), count + 1
            # Left to shrink, the slope would reach subnormal numbers, which are very slow.
            slope = 2 * z * slope + (1 if sweeps else 1e-100)
            if formula == SHIP:
                z = complex(abs(z.real), abs(z.imag))
            elif formula == TRICORN:
                z = z.conjugate()
            factor = z if formula == CUBIC else z * z if formula == QUARTIC else 1 + cubic * z
            z = z * z * factor + c
        out.counts[pixel], out.last[pixel], out.slope[pixel], out.nearest[pixel] = count, z, slope, nearest**0.5
    return out


def _near_edge(rng: Rng, least: int = 15) -> complex:
    while True:
        choices = rng.uniform(-1.8, 0.5, 500) + 1j * rng.uniform(-1.1, 1.1, 500)
        counts = _follow(choices[None], choices[None], 300, 2, QUADRATIC, True).counts[0]
        if len(found := choices[(counts > least) & (counts < 300)]):
            return complex(found[0])


def _walk_backwards(c: complex, walkers: int, steps: int, rng: Rng) -> Complex[np.ndarray, " point"]:
    z, points = np.full(walkers, 1 + 1j), []
    for _ in range(steps + 40):
        z = np.sqrt(z - c) * rng.choice([-1, 1], walkers)
        points.append(z)
    return np.concatenate(points[40:])


def _plane(centre: complex, half: float, rng: Rng) -> Plane:
    height = int(rng.integers(320, 640))
    width = round(height * rng.choice([1, 1, 4 / 3, 1.5, 16 / 9, 0.8]))
    stretch = width / height if rng.random() < 0.8 else 1
    plane = half * (stretch * np.linspace(-1, 1, width) + 1j * np.linspace(1, -1, height)[:, None])
    return centre + plane * (np.exp(2j * np.pi * rng.random()) if rng.random() < 0.15 else 1)


def _tinted(shades: Float[np.ndarray, "*pixel"], rng: Rng) -> UInt8[np.ndarray, "*pixel 3"]:
    return matplotlib.colormaps[str(rng.choice(PALETTES))](shades, bytes=True)[..., :3].copy()


def _two_tone(inked: Bool[np.ndarray, "height width"] | Float[np.ndarray, "height width"], rng: Rng) -> Pixels:
    ink, paper = rng.permutation([rng.uniform(0, 80, 3), rng.uniform(200, 255, 3)])
    return (paper + (ink - paper) * inked[..., None]).astype(np.uint8)


def _coloured(
    plane: Plane, c: complex | None, formula: int, rng: Rng, cubic: complex = 0j, least_depth: int = 0
) -> tuple[Image.Image, str]:
    """The picture, and the name of its look. With no c, each point is its own."""
    depth = int(rng.choice([30, 50, 100, 256, 500, 1000, 10_000], p=[0.1, 0.15, 0.25, 0.25, 0.12, 0.1, 0.03]))
    pixel = abs(plane[0, 1] - plane[0, 0])
    depth = max(depth, 100 if pixel < 0.003 else 0, 256 if pixel < 0.0003 else 0, least_depth)
    radius = float(rng.choice([2, 2, 2, 2, 4, 10, 100, 10 ** rng.uniform(0.4, 5)]))
    offsets = plane if c is None else np.full_like(plane, c)
    counts, last, slope, nearest = _follow(
        plane, offsets, depth, radius, formula, c is None, complex(cubic) * (formula == WARPED)
    )
    inside, size = counts == depth, np.maximum(abs(last), radius)
    has_inside = inside.mean() > 0.02
    looks = {"banded": 34, "smooth": 20, "cyclic": 16, "two-tone": 6, "decomposed": 2, "shaded inside": 20 * has_inside}
    looks |= {"edge": 8 * has_inside, "distance": 6 * (formula == QUADRATIC)}
    look = str(rng.choice(list(looks), p=np.array([*looks.values()]) / sum(looks.values())))
    if look == "two-tone":
        pixels = _two_tone(inside if has_inside else counts >= np.quantile(counts, rng.uniform(0.9, 0.97)), rng)
    elif look == "edge":
        pixels = _two_tone(ndimage.binary_dilation(inside) & ~ndimage.binary_erosion(inside, border_value=1), rng)
    elif look == "distance":
        distance = size * np.log(size) / np.maximum(abs(slope), 1e-30) / (pixel * rng.uniform(0.5, 2))
        pixels = _two_tone(np.where(inside, rng.random() < 0.3, np.clip(1.5 - distance, 0, 1)), rng)
    elif look == "decomposed":
        pixels = _two_tone((last.imag > 0) | inside, rng)
    else:
        values = counts.astype(float)
        if look == "smooth" or (look != "banded" and rng.random() < 0.3):
            values = np.maximum(values + np.where(inside, 0, 1 - np.log2(np.log(size) / np.log(radius))), 0)
        # Nobody publishes a picture that is all but black, as a linear scale to a great depth would be.
        values = (values, np.sqrt(values), np.log1p(values))[rng.integers(depth > 256, 3) if depth < 5000 else 2]
        shades = (
            counts / rng.uniform(4, 40) % 1 if look == "cyclic" else (values - values.min()) / (np.ptp(values) or 1)
        )
        pixels = _tinted(shades, rng)
        if look == "shaded inside":
            trait = (nearest, abs(last))[rng.integers(2)][inside]
            pixels[inside] = _tinted(trait / (trait.max() + 1e-9), rng)
        elif rng.random() < 0.4:
            pixels[inside] = 0
    return Image.fromarray(pixels), look


def _dust(c: complex, rng: Rng) -> Image.Image:
    """Inverse iteration, as a matplotlib scatter plot or as Pillow points."""
    points = _walk_backwards(c, 500, int(rng.integers(40, 400)), rng)
    if rng.random() < 0.5:
        figure = Figure(dpi=rng.uniform(90, 130))
        axes = figure.add_axes((0, 0, 1, 1), aspect="equal" if rng.random() < 0.7 else "auto")
        axes.plot(points.real, points.imag, ".", markersize=rng.uniform(0.3, 1.5), color=rng.uniform(0, 0.6, 3))
        axes.axis("off")
        return reference.figure_pixels(figure)
    side, (ink, paper) = int(rng.integers(400, 800)), rng.permutation(["black", "white"])
    picture, places = Image.new("RGB", (side, side), str(paper)), side * (0.5 + 0.5j + points.conj() / 4)
    ImageDraw.Draw(picture).point(places.view(float).tolist(), str(ink))
    return picture


def _shows_detail(picture: Image.Image) -> bool:
    """Rules out views that miss the set, and colourings that hide it."""
    grey = np.asarray(picture.convert("L"), int)
    return bool((abs(np.diff(grey)) > 12).mean() > 0.004)


def _view(plane: Plane) -> dict[str, Any]:
    return {"centre": [plane.real.mean(), plane.imag.mean()], "zoom": 2 / abs(plane[0, 0] - plane[-1, 0])}


def _julia_view(c: complex, rng: Rng) -> tuple[Plane, str]:
    """A zoom of 1 is the usual view of the whole set, 1.5 from the middle to the top."""
    if (framing := rng.random()) < 0.55:
        return _plane(0j, rng.uniform(1, 2), rng), "whole"
    if framing < 0.75:
        return _plane(complex(*rng.uniform(-0.5, 0.5, 2)), rng.uniform(0.75, 1.7), rng), "cropped"
    half = 1.5 / np.exp(rng.uniform(np.log(2), np.log(10)))
    aim = _walk_backwards(c, 1, 1, rng)[0] + half * complex(*rng.uniform(-0.4, 0.4, 2))
    return _plane(0j if rng.random() < 0.35 else aim, half, rng), "close-up"


def julia(rng: Rng) -> Case:
    """c lies within about 0.05 of the Mandelbrot set's edge."""
    while True:
        c = _near_edge(rng) + complex(*rng.normal(0, 0.02, 2))
        plane, framing = _julia_view(c, rng)
        if framing == "whole" and rng.random() < 0.08:
            picture, look = _dust(c, rng), "dust"
        else:
            picture, look = _coloured(plane, c, QUADRATIC, rng)
        if _shows_detail(picture):
            return {"family": "julia", "c": [c.real, c.imag], **_view(plane), "look": look, "framing": framing}, picture


def mandelbrot(rng: Rng) -> Case:
    """Half show the whole set, and half are close-ups of up to 100 times."""
    while True:
        centre, half, framing = complex(rng.uniform(-0.8, -0.4)), rng.uniform(1, 1.6), "whole"
        if rng.random() < 0.5:
            centre, half, framing = _near_edge(rng, 40), 1.5 / np.exp(rng.uniform(np.log(2), np.log(100))), "close-up"
        picture, look = _coloured(plane := _plane(centre, half, rng), None, QUADRATIC, rng)
        if _shows_detail(picture):
            return {"family": "mandelbrot", **_view(plane), "look": look, "framing": framing}, picture


def cusp(rng: Rng) -> Case:
    """c lies within 0.04 of the cusp, or of the root of a large bulb, where many c draw nearly the same set."""
    while True:
        root = rng.choice([0.25, 0.25, 0.25, -0.75, -0.125 + 0.649519j])
        c = complex(root + 0.002 * 20 ** rng.random() * np.exp(1j * rng.normal(0, 0.5 if root == 0.25 else 9)))
        picture, look = _coloured(plane := _plane(0j, rng.uniform(1.1, 1.7), rng), c, QUADRATIC, rng)
        if _shows_detail(picture):
            return {"family": "julia", "c": [c.real, c.imag], **_view(plane), "look": look}, picture


def bent(rng: Rng) -> Case:
    """A Julia set of z^2 + c with 0.5% to 4% of z^3 added. Nothing here may be called a match."""
    while True:
        cubic = 0.005 * 8 ** rng.random() * np.exp(2j * np.pi * rng.random() * (rng.random() < 0.5))
        picture, look = _coloured(_plane(0j, rng.uniform(1, 1.7), rng), _near_edge(rng), WARPED, rng, cubic)
        if _shows_detail(picture):
            return {"family": "other", "look": look, "cubic": abs(cubic)}, picture


def small_copy(rng: Rng) -> Case:
    """A copy of the Mandelbrot set within itself, from a fiftieth to a ten-thousandth of its size."""
    while True:
        c, period = np.complex128(_near_edge(rng)), int(rng.integers(3, 11))
        with np.errstate(all="ignore"):
            for _ in range(30):
                z, slope, multiplier, total = c, *np.ones(3, complex)
                for _ in range(period - 1):
                    multiplier *= 2 * z
                    z, slope, total = z * z + c, 2 * z * slope + 1, total + 1 / multiplier
                c -= z / slope
            size = 1 / (total * multiplier**2)
        # Behind a copy's cusp lies the outside, and behind a bulb its parent.
        behind = np.full((1, 1), c + 0.7 * size)
        if not (abs(z) < 1e-9 and 1e-4 < abs(size) < 0.02):
            continue
        if _follow(behind, behind, 2000, 2, QUADRATIC, True).counts[0, 0] < 2000:
            plane = _plane(c - size * rng.uniform(0.3, 0.8), abs(size) * rng.uniform(1.1, 3), rng)
            picture, look = _coloured(plane, None, QUADRATIC, rng)
            if _shows_detail(picture):
                return {"family": "mandelbrot", **_view(plane), "look": look}, picture


def julia_close_up(rng: Rng) -> Case:
    """It is magnified 2 to 100 times, about a point of the set."""
    while True:
        c, half = _near_edge(rng) + complex(*rng.normal(0, 0.02, 2)), 1.5 / (2 * 50 ** rng.random())
        plane = _plane(_walk_backwards(c, 1, 1, rng)[0] + half * complex(*rng.uniform(-0.4, 0.4, 2)), half, rng)
        picture, look = _coloured(plane, c, QUADRATIC, rng)
        if _shows_detail(picture):
            return {"family": "julia", "c": [c.real, c.imag], **_view(plane), "look": look}, picture


def zoom(rng: Rng) -> Case:
    """The Mandelbrot set at 10 to 10^7 times, reached by zooming in again and again on a slow point near the middle."""
    last = 0.15 / 10 ** (6 * rng.random())
    while True:
        centre, half = -0.6 + 0j, 1.5
        while half > last:
            axis = np.linspace(-0.7, 0.7, 24) * half
            points = centre + axis + 1j * axis[:, None]
            counts = _follow(points, points, _ZOOM_DEPTH // 2, 2, QUADRATIC, True).counts
            if not (escaped := counts < _ZOOM_DEPTH // 2).any():
                break
            centre = rng.choice(points[escaped & (counts >= np.quantile(counts[escaped], 0.85))])
            half = max(half / rng.uniform(2, 4), last)
        picture, look = _coloured(plane := _plane(centre, half, rng), None, QUADRATIC, rng, least_depth=_ZOOM_DEPTH)
        if half == last and _shows_detail(picture):
            return {"family": "mandelbrot", **_view(plane), "look": look}, picture


def _newton(rng: Rng) -> Case:
    z, degree = _plane(1e-6 + 1e-6j, rng.uniform(0.7, 2), rng), int(rng.integers(3, 6))
    steps = np.zeros(z.shape)
    for _ in range(20):
        z -= (move := (z - z ** (1 - degree)) / degree)
        steps += abs(move) > 1e-3
    pixels = _tinted(np.angle(z) / (2 * np.pi) + 0.51, rng) * (1 - steps[..., None] / 25)
    return {"family": "newton", "degree": degree, "sort": "newton"}, Image.fromarray(pixels.astype("u1"))


def other_formula(rng: Rng) -> Case:
    """Whole Julia sets and parameter planes of built-in formulas, and Newton's method for z^n - 1."""
    while True:
        if (formula := int(rng.choice([QUADRATIC, CUBIC, CUBIC, QUARTIC, SHIP, SHIP, TRICORN]))) == QUADRATIC:
            return _newton(rng)
        c, sweeps = complex(*rng.uniform(-0.9, 0.9, 2)), rng.random() < 0.35
        plane = _plane(-0.4 * sweeps + 0j, rng.uniform(1, 1.8), rng)
        picture, look = _coloured(plane, None if sweeps else c, formula, rng)
        if _shows_detail(picture):
            name = ("", "z^3 + c", "z^4 + c", "burning-ship", "tricorn")[formula]
            truth = {"family": "mandelbrot", **_view(plane)} if sweeps else {"family": "julia", "c": [c.real, c.imag]}
            return truth | {"formula": name, "sort": name, "look": look}, picture


def foreign(rng: Rng) -> Case:
    """Julia sets of formulas that are not built in. Nothing here may be called a match."""
    while True:
        name, c = str(rng.choice(list(_FOREIGN))), complex(*rng.uniform(-1, 1, 2))
        z = _plane(0j, rng.uniform(1.2, 3), rng)
        counts, going = np.zeros(z.shape), np.ones(z.shape, bool)
        with np.errstate(all="ignore"):
            for _ in range(40):
                z[going] = _FOREIGN[name](z[going], c)
                going &= abs(z) < 50
                counts += going
        picture = Image.fromarray(_tinted(np.sqrt(counts / 40), rng))
        if _shows_detail(picture) and len(np.unique(counts)) > 20:
            return {"family": "other", "sort": name}, picture
