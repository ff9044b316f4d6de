"""The family of L-systems."""

from collections.abc import Collection, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from ifs_jax.families.base import Family, Variation, evenly_chosen
from ifs_jax.families.lsystem import catalogue, l_reading, l_writing, library, svg_files
from ifs_jax.families.lsystem.grammar import START, Grammar
from ifs_jax.families.lsystem.system import PIXEL_LINE_WIDTH, LSystem
from ifs_jax.families.lsystem.variations import other_grammar, reach_of_angle
from ifs_jax.formats.exports import Export

if TYPE_CHECKING:
    from ifs_jax.inference.search import Request, Searcher

_FILL = 0.9
_MOST_SHORT_STROKES = 5000


class LSystemFamily(Family[LSystem]):
    system = LSystem
    exports = MappingProxyType(
        {
            ".l": Export("Fractint", lambda system, name, _: l_writing.to_text(system, name)),
            ".svg": Export("plotter", svg_files.to_text, True, lambda each: len(each.strokes()) <= _MOST_SHORT_STROKES),
        }
    )
    readers = MappingProxyType({".l": l_reading.parse})
    parameters = ("angle", "rotation", "stretch", "line_width")
    usual_animation, usual_zoom = "growth", 6.0

    def describe(self, system: LSystem) -> list[str]:
        letters = f"{system.draw} draws" + (f", {system.move} moves" if system.move else "")
        letters = "on Fractint's turtle" if system.dialect else letters
        return [
            "L-system" + (f": {system.name}" if system.name else ""),
            f"axiom {system.axiom}",
            *(f"{letter} -> {body}" for letter, body in system.rules.items()),
            f"angle {system.angle:g}, {system.iterations} iterations, {letters}",
        ]

    def changed(self, system: LSystem, amount: float, rng: np.random.Generator) -> Variation:
        other, label = other_grammar(system.with_fields(name="", source=""), amount, rng)
        return Variation(self.reframed(other), label)

    def searcher(self, request: "Request") -> "Searcher":
        from ifs_jax.families.lsystem.searcher import LSystemSearcher

        return LSystemSearcher(request)

    def named(self) -> Sequence[tuple[str, LSystem]]:
        systems = (entry.system for entry in catalogue.classics() + catalogue.own_grammars())
        return [(system.name, system.with_fields(line_width=PIXEL_LINE_WIDTH)) for system in systems]

    def library_entry(self, system: LSystem, default_name: str) -> Grammar:
        return library.drawable(library.as_entry(system, default_name))

    def foreign_entry(self, fields: dict[str, Any], default_name: str) -> Grammar | None:
        return library.drawable(library.from_authors_format(fields, default_name)) if START in fields else None

    def settable(self, system: LSystem) -> Collection[str]:
        """Fractint's turtle has its own letters, and an L-system's `centre` is no point of the complex plane."""
        return ("iterations", "angle", "line_width", "rotation", *(() if system.dialect else ("draw", "move")))

    def reframed(self, system: LSystem) -> LSystem:
        return system.with_fields(fill=_FILL, centre=0j)

    def growth(self, system: LSystem, frames: int) -> Sequence[LSystem]:
        drawn = np.flatnonzero(system.turtle.sizes(system.iterations)[:, 0]).tolist()
        return [system.with_fields(iterations=count) for count in evenly_chosen(drawn, frames) or [0]]

    def usual_range(self, system: LSystem) -> tuple[str, float, float]:
        return "angle", system.angle, reach_of_angle(system)
