"""The families of Julia sets and of views of parameter planes, such as the Mandelbrot set."""

from collections.abc import Collection, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ifs_jax.families.base import Family, Film, Variation
from ifs_jax.families.escape_time import par_files, words
from ifs_jax.families.escape_time.formulas import formula_of
from ifs_jax.families.escape_time.plane_view import PlaneView
from ifs_jax.families.escape_time.system import EscapeTime, Julia, Mandelbrot
from ifs_jax.formats.exports import Export
from ifs_jax.formats.typed import typed_c
from ifs_jax.systems.detail import detailed_place

if TYPE_CHECKING:
    from ifs_jax.inference.search import Request, Searcher

Own = TypeVar("Own", bound=EscapeTime)
View = TypeVar("View", bound=PlaneView)

# From this zoom on, a view that resembles a picture may be of another place.
_CLOSE_UP = 10
_JULIA_SETS = {
    "Basilica": -1,
    "Douady rabbit": -0.122561 + 0.744862j,
    "Airplane": -1.754878,
    "Dendrite": 1j,
    "San Marco": -0.75,
    "Cauliflower": 0.25,
    "Siegel disk": -0.390541 - 0.586788j,
}


class PlaneFamily(Family[View]):
    def settable(self, system: View) -> Collection[str]:
        return [*super().settable(system), "width"]


class EscapeTimeFamily(PlaneFamily[Own]):
    """The first of the `parameters` is a point of the plane."""

    exports = MappingProxyType({".par": Export("Fractint", lambda system, name, _: par_files.to_text(system, name))})

    def takes(self, formula: str) -> bool:
        return bool(formula_of(formula))

    def resolved(self, system: Own) -> Own:
        return system.resolved()

    def with_value(self, system: Own, name: str, value: complex) -> Own:
        is_point = name in (self.parameters[0], "p")
        return system.with_fields(**{name: value}) if is_point else super().with_value(system, name, value)


class JuliaFamily(EscapeTimeFamily[Julia]):
    system = Julia
    parameters = ("c", "rotation", "stretch")
    usual_animation = "sweep"

    def describe(self, system: Julia) -> list[str]:
        return words.of_julia_set(system)

    def changed(self, system: Julia, amount: float, rng: np.random.Generator) -> Variation:
        reach = amount * _reach_of_c(system)
        c = system.c + reach * rng.uniform(0.3, 1.5) * np.exp(2j * np.pi * rng.random())
        digits = 3 + max(round(-np.log10(reach)) - 1, 0)
        c = complex(round(c.real, digits), round(c.imag, digits))
        other = system.with_fields(c=c, c_error=None, iterations_at_least=None)
        return Variation(other, f"c = {words.complex_text(c, digits)}")

    def searcher(self, request: "Request") -> "Searcher":
        from ifs_jax.families.escape_time.search.searcher import JuliaSearcher

        return JuliaSearcher(request)

    def named(self) -> Sequence[tuple[str, Julia]]:
        phoenix = Julia(0.5667, zoom=0.75, centre=0j, rotation=90, formula="phoenix")
        return [*((name, Julia(c)) for name, c in _JULIA_SETS.items()), ("Phoenix", phoenix)]

    def from_text(self, text: str) -> Julia | None:
        return None if (c := typed_c(text)) is None else Julia(c=c)

    def unverified(self, system: Julia) -> Julia:
        return system.with_fields(c_error=None)

    def usual_sweep(self, system: Julia, frames: int) -> Film:
        values = system.c + _reach_of_c(system) / 2 * (np.exp(2j * np.pi * np.arange(frames) / frames) - 1)
        return Film([system.with_fields(c=value) for value in values.tolist()], is_circular=True)


class MandelbrotFamily(EscapeTimeFamily[Mandelbrot]):
    system = Mandelbrot
    parameters = ("centre", "rotation", "stretch")
    usual_zoom = 100.0

    def describe(self, system: Mandelbrot) -> list[str]:
        return words.of_plane(system)

    def changed(self, system: Mandelbrot, amount: float, rng: np.random.Generator) -> Variation:
        factor = 2 ** (min(amount, 4) * rng.uniform(1, 3))
        view = system.zoomed(factor, detailed_place(system, factor, rng)).with_fields(location=None)
        return Variation(view, f"{words.middle_text(view)}\nzoom {view.zoom:.3g}")

    def searcher(self, request: "Request") -> "Searcher":
        from ifs_jax.families.escape_time.search.searcher import MandelbrotSearcher

        return MandelbrotSearcher(request)

    def named(self) -> Sequence[tuple[str, Mandelbrot]]:
        return [
            ("Mandelbrot set", Mandelbrot()),
            ("Burning Ship", Mandelbrot(zoom=0.55, formula="burning-ship", flipped=True)),
            ("Tricorn", Mandelbrot(zoom=0.55, formula="tricorn")),
            ("Celtic set", Mandelbrot(zoom=0.55, formula="celtic")),
        ]

    def unverified(self, system: Mandelbrot) -> Mandelbrot:
        return system.with_fields(location="nearby" if system.zoom > _CLOSE_UP else None)

    def usual_sweep(self, system: Mandelbrot, frames: int) -> Film:
        turns = (system.rotation + 360 * frame / frames for frame in range(frames))
        return Film([system.with_fields(rotation=turn) for turn in turns], is_circular=True)


def _reach_of_c(system: Julia) -> float:
    """A change of c by this much is plain to see."""
    return 0.05 / max(system.zoom, 1)
