"""The family of Newton fractals."""

import re
from collections.abc import Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np

from ifs_jax.errors import InputError
from ifs_jax.families.base import Film, Variation
from ifs_jax.families.escape_time import par_files, words
from ifs_jax.families.escape_time.family import PlaneFamily
from ifs_jax.families.newton.polynomials import roots_of, text_of
from ifs_jax.families.newton.system import Newton
from ifs_jax.formats.exports import Export

if TYPE_CHECKING:
    from ifs_jax.inference.search import Request, Searcher

_TYPED = re.compile(r"\s*newton[\s:]+(.*z.*)", re.IGNORECASE | re.DOTALL)


def _par_text(system: Newton, name: str, _: int) -> str:
    """Fractint colours the basins itself."""
    degree = len(system.roots)
    if text_of(system.roots) != f"z^{degree} - 1" or degree < 3:
        raise InputError("Fractint draws Newton's method only for z^n - 1, with n from 3")
    return par_files.entry(system, name, "newtbasin", [degree, 0], [f"maxiter={max(system.iterations, 2)}"])


class NewtonFamily(PlaneFamily[Newton]):
    system = Newton
    exports = MappingProxyType({".par": Export("Fractint", _par_text)})
    parameters = ("rotation", "stretch")
    usual_animation = "sweep"

    def describe(self, system: Newton) -> list[str]:
        return [
            f"Newton's method for {text_of(system.roots)}",
            f"roots {', '.join(words.complex_text(root, 4) for root in system.roots)}",
            f"centred on {words.middle_text(system)}, {words.view_text(system)}",
            "Moving, turning and scaling the roots with the view draws the same picture",
        ]

    def changed(self, system: Newton, amount: float, rng: np.random.Generator) -> Variation:
        moves = rng.normal(0, 0.15 * amount * np.std(system.roots), (len(system.roots), 2)) @ [1, 1j]
        roots = (system.roots + moves).round(3).tolist()
        return Variation(system.with_fields(roots=roots), f"first root {words.complex_text(roots[0], 3)}")

    def searcher(self, request: "Request") -> "Searcher":
        from ifs_jax.families.newton.search import NewtonSearcher

        return NewtonSearcher(request)

    def named(self) -> Sequence[tuple[str, Newton]]:
        return [("Newton fractal", Newton(roots_of("z^3 - 1")))]

    def from_text(self, text: str) -> Newton | None:
        return Newton(roots_of(typed[1])) if (typed := _TYPED.fullmatch(text)) else None

    def usual_sweep(self, system: Newton, frames: int) -> Film:
        """The first root goes round a circle."""
        first, *others = system.roots
        places = first + 0.3 * np.std(system.roots) * (np.exp(2j * np.pi * np.arange(frames) / frames) - 1)
        return Film([system.with_fields(roots=(place, *others)) for place in places.tolist()], is_circular=True)
