"""The frames of an animation, as systems."""

import numpy as np

from ifs_jax.errors import InputError
from ifs_jax.families import family_named
from ifs_jax.families.base import Film
from ifs_jax.formats.typed import typed_c
from ifs_jax.systems import System
from ifs_jax.systems.detail import detailed_place

MAX_FRAMES = 300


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
    family = family_named(system.family)
    if kind == "growth":
        return Film(family.growth(system, frames))
    if kind == "zoom":
        return Film(_zoom(family.for_zooming(system), frames, family.usual_zoom if zoom is None else zoom, at))
    if kind == "sweep":
        return family.usual_sweep(system, frames) if sweep is None else family.sweep(system, frames, *_parsed(sweep))
    raise InputError(f"an animation is growth, zoom or sweep, not {kind!r}")


def _zoom(system: System, frames: int, factor: float, at: tuple[float, float] | None) -> list[System]:
    # So that a zoom that cannot be done is refused first.
    system.zoomed(factor, at or (0.5, 0.5))
    target = np.array(at or detailed_place(system, factor))
    # The target drifts to the middle while the picture grows around it.
    zooms, drifts = np.geomspace(1, factor, frames), np.linspace(1, 0, frames)
    places = target + (0.5 - target) * (drifts / np.maximum(zooms, 1))[:, None]
    return [system.zoomed(zoom, (x, y)) for zoom, (x, y) in zip(zooms.tolist(), places.tolist(), strict=True)]


def _parsed(sweep: str) -> tuple[str, complex, complex]:
    name, *texts = sweep.replace("=", ":").split(":")
    ends = [value for value in map(typed_c, texts) if value is not None]
    if len(ends) != 2 or len(texts) != 2:
        raise InputError(f"a sweep is NAME:FROM:TO, such as angle:60:90, not {sweep!r}")
    return name.strip().lower(), *ends  # type: ignore[return-value]
