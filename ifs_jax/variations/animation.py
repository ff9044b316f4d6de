"""The frames of an animation, as systems."""

import contextlib
import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ifs_jax.errors import InputError
from ifs_jax.formats.typed import typed_c
from ifs_jax.systems import Affine, Julia, LSystem, Mandelbrot, System, attractor
from ifs_jax.variations.framing import detailed_place, whole
from ifs_jax.variations.parameters import reach_of_angle, reach_of_c, slack, with_value

MAX_FRAMES = 300
_MOST_PIECES, _MOST_POINTS = 20_000, 2_000_000
_HALVINGS = 8
_USUAL_ZOOMS = {"julia": 30.0, "mandelbrot": 100.0, "lsystem": 6.0, "affine": 30.0}


class Film(NamedTuple):
    systems: Sequence[System]
    # Whether it runs back to its start, or into it, without a pause.
    is_mirrored: bool = False
    is_circular: bool = False


def film(
    system: System,
    kind: str,
    frames: int,
    zoom: float | None = None,
    at: tuple[float, float] | None = None,
    sweep: str | None = None,
) -> Film:
    if not 2 <= frames <= MAX_FRAMES:
        raise InputError(f"the number of frames must be from 2 to {MAX_FRAMES}, not {frames}")
    if kind == "growth":
        return Film(_growth(system, frames))
    if kind == "zoom":
        return Film(_zoom(system, frames, _USUAL_ZOOMS[system.family] if zoom is None else zoom, at))
    if kind == "sweep":
        return _sweep(system, frames, sweep)
    raise InputError(f"an animation is growth, zoom or sweep, not {kind!r}")


def _growth(system: System, frames: int) -> list[System]:
    if isinstance(system, Affine):
        most = min(int(np.log(_MOST_PIECES) / np.log(max(len(system.maps), 2))), 14)
        rounds = most if system.iterations is None else system.iterations
        if system.iterations is not None or attractor.contraction(system.matrices) ** rounds < 0.02:
            return [
                *(dataclasses.replace(system, iterations=count) for count in _some(range(rounds), frames - 1)),
                system,
            ]
        # The pieces of a slow map stay large, so the chaos game is shown instead.
        counts = np.geomspace(100, system.points or _MOST_POINTS, frames - 1).astype(int).tolist()
        return [*(dataclasses.replace(system, points=count) for count in counts), system]
    if isinstance(system, LSystem):
        counts = _some(np.flatnonzero(system.turtle.sizes(system.iterations)[:, 0]).tolist(), frames) or [0]
    else:
        counts = np.unique(np.geomspace(1, system.iterations, frames).round().astype(int)).tolist()
    return [dataclasses.replace(system, iterations=count) for count in counts]


def _some(counts: Sequence[int], most: int) -> list[int]:
    return [counts[round(place)] for place in np.linspace(0, len(counts) - 1, min(most, len(counts)))]


def _zoom(system: System, frames: int, factor: float, at: tuple[float, float] | None) -> list[System]:
    # So that a zoom that cannot be done is refused first.
    system.zoomed(factor, at or (0.5, 0.5))
    if isinstance(system, Affine):
        system = dataclasses.replace(system, points=None)
    target = np.array(at or detailed_place(system, factor))
    # The target drifts to the middle while the picture grows around it.
    zooms, drifts = np.geomspace(1, factor, frames), np.linspace(1, 0, frames)
    places = target + (0.5 - target) * (drifts / np.maximum(zooms, 1))[:, None]
    return [system.zoomed(zoom, (x, y)) for zoom, (x, y) in zip(zooms.tolist(), places.tolist(), strict=True)]


def _sweep(system: System, frames: int, sweep: str | None) -> Film:
    circle = np.arange(frames) / frames
    if sweep is None and isinstance(system, Julia):
        values = system.c + reach_of_c(system) / 2 * (np.exp(2j * np.pi * circle) - 1)
        return Film([with_value(system, "c", value) for value in values.tolist()], is_circular=True)
    if sweep is None and isinstance(system, Mandelbrot):
        return Film([with_value(system, "rotation", system.rotation + 360 * part) for part in circle], is_circular=True)
    if sweep is not None:
        return _between(system, frames, *_parsed(sweep))
    name, middle, reach = _usual_sweep(system)
    # A sheared map may stop contracting when it is turned only a little.
    for _ in range(_HALVINGS):
        with contextlib.suppress(ValueError):
            return _between(system, frames, name, middle - reach, middle + reach)
        reach /= 2
    return _between(system, frames, name, middle, middle)


def _between(system: System, frames: int, name: str, start: complex, end: complex) -> Film:
    eased = (1 - np.cos(np.linspace(0, np.pi, frames))) / 2
    return Film([whole(with_value(system, name, start + (end - start) * part)) for part in eased.tolist()], True)


def _usual_sweep(system: System) -> tuple[str, float, float]:
    """The parameter, its value, and how far it goes either way."""
    if isinstance(system, LSystem):
        return "angle", system.angle, reach_of_angle(system)
    assert isinstance(system, Affine)
    index = int(attractor.rates(system.matrices).argmax())
    return f"turn{index + 1}", 0, 40 * slack(system, index)


def _parsed(sweep: str) -> tuple[str, complex, complex]:
    name, *texts = sweep.replace("=", ":").split(":")
    ends = [value for value in map(typed_c, texts) if value is not None]
    if len(ends) != 2 or len(texts) != 2:
        raise InputError(f"a sweep is NAME:FROM:TO, such as angle:60:90, not {sweep!r}")
    return name.strip().lower(), *ends  # type: ignore[return-value]
