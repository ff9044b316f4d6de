"""The numbers of a system that can be varied smoothly, and how far is a visible change."""

import dataclasses
import re

import numpy as np

from ifs_jax.errors import InputError
from ifs_jax.systems import Affine, Julia, LSystem, System, attractor
from ifs_jax.systems.attractor import as_matrices, as_rows

_FIELDS = {
    "julia": ("c", "rotation", "stretch"),
    "mandelbrot": ("centre", "rotation", "stretch"),
    "lsystem": ("angle", "rotation", "stretch", "line_width"),
    "affine": (),
}
_OF_A_MAP = re.compile(r"(turn|scale|[a-f])(\d{1,2})")


def with_value(system: System, name: str, value: complex) -> System:
    if value.imag and name not in ("c", "centre"):
        raise InputError(f"{name} is a real number")
    if name in _FIELDS[system.family]:
        return dataclasses.replace(system, **{name: value if name in ("c", "centre") else value.real})  # type: ignore[arg-type]
    if not (
        isinstance(system, Affine) and (part := _OF_A_MAP.fullmatch(name)) and 0 < int(part[2]) <= len(system.maps)
    ):
        known = ", ".join(_FIELDS[system.family]) or "turn, scale or a to f with a map's number, such as turn2"
        raise InputError(f"{name!r} cannot be swept; this system has {known}")
    index = int(part[2]) - 1
    if len(part[1]) > 1:
        return bent(system, index, **{part[1]: value.real})
    maps = np.array(system.maps)
    maps[index, "abcdef".index(part[1])] = value.real
    return dataclasses.replace(system, maps=maps.tolist())


def bent(system: Affine, index: int, turn: float = 0.0, scale: float = 1.0) -> Affine:
    """One map's image is turned anticlockwise and scaled, about the place where it meets the others."""
    matrices, corners = system.matrices, attractor.hull(system.matrices)
    images = attractor.moved(matrices, corners)
    others = np.delete(images, index, 0).reshape(-1, 2) if len(images) > 1 else corners
    gaps = np.linalg.norm(images[index, :, None] - others, axis=2).min(1)
    pivot, spin = complex(*images[index, gaps.argmin()]), scale * np.exp(1j * np.radians(turn))
    shift = pivot - spin * pivot
    change = as_matrices(np.array([[spin.real, -spin.imag, spin.imag, spin.real, shift.real, shift.imag]]))[0]
    matrices[index] = change @ matrices[index]
    return dataclasses.replace(system, maps=as_rows(matrices, system.probabilities).tolist())


def slack(system: Affine, index: int) -> float:
    """From 0 to 1. A slow map is applied many times over, and so shows a small change."""
    return 1 - float(attractor.rates(system.matrices)[index])


def reach_of_c(system: Julia) -> float:
    return 0.05 / max(system.zoom, 1)


def reach_of_angle(system: LSystem) -> float:
    """In degrees. Where turns add up instead of cancelling, a little goes a long way."""
    strokes = system.strokes()
    if len(strokes) < 2:
        return 10.0
    nudged = system.turtle.strokes(system.angle + 1e-3, system.iterations)
    swing = np.angle(np.diff(nudged) / np.diff(strokes), deg=True).std() / 1e-3
    return float(np.clip(35 / (swing + 1e-9), 0.05, 15))
