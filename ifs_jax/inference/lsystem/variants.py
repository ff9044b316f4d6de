"""The forms in which people draw a known L-system."""

import dataclasses

import numpy as np

from ifs_jax.errors import InputError
from ifs_jax.formats.library import likely_iteration_counts
from ifs_jax.inference.lsystem import signature
from ifs_jax.systems import LSystem
from ifs_jax.systems.grammar import Grammar

# Close enough that refinement reaches any angle in between.
_PLANT_ANGLES = (*(2.5 * step for step in range(4, 21)), 55.0, 60.0, 70.0, 80.0, 90.0)


def variants(grammar: Grammar) -> list[Grammar]:
    """The grammar first; then a plant with its buds drawn, or a one-rule curve on a line and on polygons."""
    system = grammar.system
    if len(grammar.angles) > 1:
        return [grammar]
    if system.angle < 90 and any("[" in body for body in system.rules.values()) and system.rules.get("F") != "":
        angles = tuple(dict.fromkeys((system.angle, *_PLANT_ANGLES)))
        forms = [system]
        if buds := "".join(letter for letter in system.rules if letter not in system.draw + system.move):
            budding = dataclasses.replace(system, draw=system.draw + buds)
            forms += [] if _is_one_iteration_ahead(budding, system) else [budding]
        return [Grammar(form, angles, grammar.iteration_counts) for form in forms]
    if set(system.rules) != {"F"} or system.angle == 0:
        return [grammar]
    axioms = {"F": "on a line"}
    for sides, shape in ((3, "triangle"), (4, "square"), (5, "pentagon"), (6, "hexagon")):
        turns = 360 / sides / abs(system.angle)
        if turns.is_integer() and turns <= 4:
            axioms |= {(sign * int(turns)).join("F" * sides): f"on a {shape}" for sign in "+-"}
    axioms.pop(system.axiom, None)
    forms = [dataclasses.replace(system, axiom=axiom, name=f"{system.name}, {on}") for axiom, on in axioms.items()]
    return [grammar, *(Grammar(form, grammar.angles, likely_iteration_counts(form)) for form in forms)]


def _is_one_iteration_ahead(budding: LSystem, plain: LSystem) -> bool:
    """Drawing the buds often just gives the figure that the plain plant draws an iteration later."""
    try:
        first, second = (dataclasses.replace(form, iterations=n).strokes() for form, n in ((budding, 1), (plain, 2)))
    except InputError:
        return False
    if not (len(first) and len(second)):
        return False
    return bool(np.vdot(signature.of_strokes(first).spectrum, signature.of_strokes(second).spectrum).real > 0.999)
