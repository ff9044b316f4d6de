"""Training pictures for the view head: fractals framed and coloured in the many ways that people do it."""

import dataclasses
import functools
from collections.abc import Iterable
from typing import Any

import matplotlib
import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image

from ifs_jax.data.drawing import in_random_look
from ifs_jax.families.escape_time.orbits import Orbits, preimages
from ifs_jax.families.escape_time.parameters import near_mandelbrot_edge, sample_c
from ifs_jax.families.escape_time.plane import frame_grid
from ifs_jax.families.escape_time.system import Julia, Mandelbrot
from ifs_jax.families.lsystem.catalogue import classics
from ifs_jax.models.view_head import KINDS, LABELS, letterboxed
from ifs_jax.systems.fields import Plane, frame_shape

Rng = np.random.Generator
Pixels = UInt8[np.ndarray, "height width 3"]

_KIND_SHARES = (0.84, 0.1, 0.06)
# Just within one chunk of the escape-time loop.
_DRAWN_SIZE = 181
_ASPECTS = (1, 1, 1, 4 / 3, 4 / 3, 1.5, 16 / 9)


def view_example(size: int, row: tuple[int, ...]) -> dict[str, Any]:
    """`row` seeds the picture."""
    rng = np.random.default_rng(row)
    kind = rng.choice(len(KINDS), p=_KIND_SHARES)
    aspect = _any(_ASPECTS, rng) if rng.random() < 0.7 else float(np.exp(rng.normal(0.15, 0.3)))
    if KINDS[kind] == "lsystem":
        picture, labels = _line_drawing(aspect, rng), [0.0] * (len(LABELS) - 1)
    else:
        system = _julia(aspect, rng) if KINDS[kind] == "julia" else _mandelbrot(aspect, rng)
        picture, labels = Image.fromarray(_painted(system, rng)), labels_of(system)
    return {"image": Image.fromarray(letterboxed(picture, size)), "labels": np.array([kind, *labels], np.float32)}


def augmented(
    pictures: UInt8[np.ndarray, "batch height width 3"], labels: Float[np.ndarray, "batch label"], rngs: Iterable[Rng]
) -> tuple[UInt8[np.ndarray, "batch height width 3"], Float[np.ndarray, "batch label"]]:
    """Flipped and recoloured. Either flip conjugates c."""
    results, labels = np.empty_like(pictures), labels.copy()
    for picture, result, label, rng in zip(pictures, results, labels, rngs, strict=False):
        right, up = rng.choice([-1, 1], 2)
        signs = {"imaginary": right * up, "turn": right * up, "right": right, "up": up}
        label *= [signs.get(name, 1) for name in LABELS]
        for channel, source in enumerate(rng.permutation(3)):
            result[..., channel] = picture[::up, ::right, source]
        if rng.random() < 0.3:
            np.invert(result, out=result)
    return results, labels


def _any(choices: Any, rng: Rng) -> Any:
    return choices[rng.integers(len(choices))]


def labels_of(system: Julia | Mandelbrot) -> list[float]:
    centre, turn = complex(system.centre or 0), np.radians(system.rotation)
    c, shift = system.c if isinstance(system, Julia) else centre, centre * np.exp(1j * turn)
    zoom = system.zoom * system.stretch**0.5 / max(system.aspect, 1 / system.aspect)
    return [c.real, c.imag, np.log(zoom), shift.real, shift.imag, turn, np.log(system.stretch)]


def _common_fields(aspect: float, rng: Rng) -> dict[str, Any]:
    return {
        "aspect": aspect,
        "rotation": _any([0] * 12 + [90, rng.uniform(0, 180), rng.uniform(0, 180)], rng),
        "stretch": _any([1] * 7 + [aspect, aspect, np.exp(rng.normal(0, 0.2))], rng),
        "iterations": int(np.exp(rng.uniform(np.log(16), np.log(400)))),
        "escape_radius": _any([2] * 6 + [4, 10, 10 ** rng.uniform(0.4, 4)], rng),
        "smooth": rng.random() < 0.35,
    }


def _julia(aspect: float, rng: Rng) -> Julia:
    c, fields = sample_c(1, rng), _common_fields(aspect, rng)
    points, framing = preimages(c, 8)[0], rng.random()
    centre = 0j if rng.random() < 0.75 else complex(*rng.normal(0, 0.3, 2))
    if framing < 0.5:
        zoom = np.exp(rng.normal(-0.35, 0.28))
    elif framing < 0.62:
        turned = points * np.exp(1j * np.radians(fields["rotation"]))
        extent = max(turned.real.max() * fields["stretch"] / max(aspect, 1), turned.imag.max() * min(aspect, 1))
        zoom, centre = rng.uniform(0.8, 1.02) / extent, 0j
    else:
        zoom = np.exp(rng.uniform(0, 2.1))
        centre = 0j if framing < 0.72 else complex(_any(points, rng)) + complex(*rng.normal(0, 0.25, 2)) / zoom
        fields["iterations"] *= 2
    return Julia(complex(c[0]), zoom=zoom, centre=centre, **fields)


def _mandelbrot(aspect: float, rng: Rng) -> Mandelbrot:
    fields = _common_fields(aspect, rng)
    if rng.random() < 0.45:
        centre = complex(rng.normal(-0.55, 0.25), rng.normal(0, 0.15) * (rng.random() < 0.2))
        return Mandelbrot(zoom=np.exp(rng.normal(-0.25, 0.25)), centre=centre, **fields)
    zoom = np.exp(rng.uniform(0.3, 5.5))
    centre = _any(near_mandelbrot_edge(int(20 + zoom**0.7)), rng) + complex(*rng.normal(0, 0.2, 2)) / zoom
    fields["iterations"] = int(rng.integers(80, 500))
    return Mandelbrot(zoom=zoom, centre=centre, **fields)


def _line_drawing(aspect: float, rng: Rng) -> Image.Image:
    system = _any(classics(), rng).system
    turn, fewer = _any([0, 0, 90, rng.uniform(0, 360)], rng), int(rng.integers(2))
    system = dataclasses.replace(system, iterations=max(system.iterations - fewer, 1), rotation=turn, aspect=aspect)
    return in_random_look(dataclasses.replace(system, fill=rng.uniform(0.7, 1)), rng).picture(_DRAWN_SIZE)


@functools.cache
def _colour_maps() -> UInt8[np.ndarray, "map 256 3"]:
    return np.stack([colours(np.linspace(0, 1, 256), bytes=True)[:, :3] for colours in matplotlib.colormaps.values()])


def _ramp(shares: Plane, rng: Rng) -> Pixels:
    """Colours for values from 0 to 1: one of matplotlib's maps, or a few random colours blended."""
    table = _any(_colour_maps(), rng)
    if rng.random() < 0.35:
        knots = rng.uniform(0, 255, (3, rng.integers(2, 7)))
        table = np.stack([np.interp(np.linspace(0, len(row) - 1, 256), range(len(row)), row) for row in knots], 1)
    return table.astype(np.uint8).take((shares * 255.9).astype(np.int32), 0, mode="clip")


def _spread(values: Plane) -> Plane:
    return (values - values.min()) / (np.ptp(values) + 1e-9)


def _painted(system: Julia | Mandelbrot, rng: Rng) -> Pixels:
    orbits = system.orbits(frame_grid(*frame_shape(_DRAWN_SIZE, system.aspect)))
    if rng.random() < 0.16:
        ink = _outline(orbits, isinstance(system, Julia) and system.zoom < 1.3, rng)[..., None]
        dark, light = rng.permutation([rng.uniform(0, 90, 3), rng.uniform(150, 255, 3)])
        return (dark + (light - dark) * ink).astype(np.uint8)
    pixels = _ramp(_outer_shades(orbits, rng), rng)
    if orbits.inside.any() and (choice := rng.random()) < 0.55:
        shaded = choice < 0.12
        values = _spread(orbits.measure(_any(["nearest", "modulus"], rng))[orbits.inside]) if shaded else None
        pixels[orbits.inside] = _any([0, 0, 0, 255], rng) if values is None else _ramp(values, rng)
    return pixels


def _outer_shades(orbits: Orbits, rng: Rng) -> Plane:
    counts, style = orbits.counts, rng.random()
    if style < 0.55:
        return _spread(counts) ** _any([1, 1, 1, 0.5, 0.3], rng)
    if style < 0.65:
        return _spread(np.log1p(counts))
    if style < 0.7:
        return (np.cumsum(np.bincount(counts.astype(int).ravel())) / counts.size)[counts.astype(int)]
    if style < 0.9:
        return counts / _any([2, 8, 16, rng.uniform(3, 50), rng.uniform(3, 50)], rng) % 1
    if style < 0.96:
        return (counts >= counts.max() * (1 if orbits.inside.mean() > 0.02 else 0.4)).astype(np.float32)
    return _spread(orbits.measure(_any(["angle", "modulus"], rng)))


def _outline(orbits: Orbits, may_be_dust: bool, rng: Rng) -> Plane:
    style, width = rng.random(), rng.uniform(0.002, 0.012)
    if may_be_dust and style < 0.45:
        return 1 - np.exp(-np.exp(orbits.measure("dust") + rng.uniform(0, 3.5)))
    if style > 0.8 and orbits.inside.mean() > 0.02:
        return np.clip(2 * width / np.exp(orbits.measure("edge")) - 0.7, 0, 1)
    return np.where(orbits.inside, rng.random() < 0.3, np.clip(1.2 - np.exp(orbits.measure("distance")) / width, 0, 1))
