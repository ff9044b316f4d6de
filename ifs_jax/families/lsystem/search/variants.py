"""The forms in which people draw a known L-system."""

import contextlib
import dataclasses
import functools
import math
import re

import numpy as np

from ifs_jax.errors import InputError
from ifs_jax.families.lsystem.grammar import Grammar
from ifs_jax.families.lsystem.library import likely_iteration_counts
from ifs_jax.families.lsystem.search.fit import bending_rate
from ifs_jax.families.lsystem.system import LSystem

# Outside its own form, an entry is indexed at the counts that give this many strokes. The search climbs on from there.
_STROKES = (16, 20_000)
_MOST_COUNTS = 7
_SHAPES = {3: "triangle", 4: "square", 5: "pentagon", 6: "hexagon"}
# Neighbouring angles move the strokes by about this share of the figure's size, which refinement can cross.
_BEND = 0.07
_ANGLE_STEPS = (5, 2.5, 1.25)
_PLANT_RANGE, _CURVE_REACH = (10, 60), 30


@functools.lru_cache(maxsize=1024)
def variants(grammar: Grammar) -> list[Grammar]:
    """The grammar first. Unless it lists its own angles or needs Fractint's turtle, then its other forms."""
    system = grammar.system
    if grammar.is_generated:
        return [_form(other, grammar.angles, _STROKES[1] // 2) for other in (system, *_restarted(system, False))]
    if len(grammar.angles) > 1 or system.dialect:
        return [grammar]
    relettered, angles = _relettered(system), _other_angles(system)
    forms = [_form(other, grammar.angles) for other in (*_restarted(system, True), *relettered)]
    return [grammar, *forms, *(_form(other, angles) for other in (system, *relettered * _is_plant(system)))]


def _form(system: LSystem, angles: tuple[float, ...], most_strokes: int = _STROKES[1]) -> Grammar:
    counts = likely_iteration_counts(system, (_STROKES[0], most_strokes))
    nearest = sorted(counts, key=lambda count: abs(count - system.iterations))[:_MOST_COUNTS]
    return Grammar(system, angles if len(angles) != 1 else (system.angle,), tuple(sorted(nearest)))


def _is_plant(system: LSystem) -> bool:
    return abs(system.angle) < 60 and "[" in "".join(system.rules.values()) and system.rules.get("F") != ""


def _restarted(system: LSystem, subdivide: bool) -> list[LSystem]:
    """The first edge of the start word alone, and on polygons both ways round.

    With `subdivide`, a triangle and a square are made even where the angle does not fit them, by writing every turn
    as several smaller ones.
    """
    edge = next(iter(re.findall(r"\w+", system.axiom)), "")
    steps = system.draw + "F" * (system.rules.get("F") == "")
    is_edge = len(edge) <= 2 and set(edge) & set(steps) and set(edge) & set(system.rules)
    if not is_edge or system.angle <= 0 or (_is_plant(system) and edge == system.axiom):
        return []
    forms = [dataclasses.replace(system, axiom=edge, name=f"{system.name}, on a line")]
    for sides, shape in _SHAPES.items():
        unit = math.gcd(360 // sides, int(system.angle)) if system.angle % 1 == 0 else 0
        parts = int(system.angle) // unit if unit else 0
        if unit >= 30 and (parts == 1 or (subdivide and sides <= 4)):
            finer = {ord(sign): sign * parts for sign in "+-"}
            rules = {letter: body.translate(finer) for letter, body in system.rules.items()}
            changed = dataclasses.replace(system, rules=rules, angle=unit, name=f"{system.name}, on a {shape}")
            corners = (sign * (360 // sides // unit) for sign in "+-")
            forms += [dataclasses.replace(changed, axiom=corner.join([edge] * sides)) for corner in corners]
    return [form for form in forms if form.axiom != system.axiom]


def _relettered(system: LSystem) -> list[LSystem]:
    """Programs differ on whether letters other than F draw, move, or do nothing."""
    idle = "".join(letter for letter in system.rules if letter not in system.draw + system.move + "F")
    choices = [(system.draw + idle, system.move), (system.draw + system.move, "")]
    if "G" in system.draw and len(system.draw) > 1:
        choices.append((system.draw.replace("G", ""), system.move + "G"))
    others = (choice for choice in choices if choice != (system.draw, system.move))
    return [dataclasses.replace(system, draw=draw, move=move) for draw, move in others]


def _other_angles(system: LSystem) -> tuple[float, ...]:
    """None for a figure that the least change of angle scrambles, as when its turns add up instead of cancelling."""
    rate = math.inf
    with contextlib.suppress(InputError):
        rate = bending_rate(system)
    step = next((step for step in _ANGLE_STEPS if 0 < rate * step <= _BEND), None)
    if _is_plant(system):
        step = step or _ANGLE_STEPS[-1]
        # Angles at which branches lie on a lattice have their own admirers.
        angles = [*np.arange(min(_PLANT_RANGE[0], system.angle * 0.7), _PLANT_RANGE[1], step), *range(60, 91, 5), 120]
    elif step:
        angles = [*(system.angle + np.arange(-_CURVE_REACH, _CURVE_REACH + step, step))]
    else:
        return ()
    return tuple(float(angle) for angle in angles if 0 < angle < 180 and angle != system.angle)
