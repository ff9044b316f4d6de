"""Every short one-rule curve and plant, for pictures of grammars that people made up themselves."""

import functools
import itertools
from collections.abc import Iterator

from ifs_jax.families.lsystem.grammar import Grammar
from ifs_jax.families.lsystem.random_grammars import sorted_branches
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.families.lsystem.turtle import mirrored, spelt_turn

# For each angle: the turns allowed between two strokes, and the most strokes in a rule whose turns add up to nothing.
_LATTICES = ((90, (0, 1, -1, 2), 7), (90, (0, 1, -1), 8), (60, (0, 1, -1, 2, -2), 6), (72, (0, 1, -1, 2, -2), 5))
# Up to this many strokes, a rule may also leave the turtle turned, or turn it back at the end.
_MOST_UNBALANCED = 4
_PLANT_ANGLES = (15.0, 20.0, 25.0, 30.0, 35.0, 40.0, 45.0, 60.0, 90.0)


@functools.cache
def generated() -> list[Grammar]:
    """Of a rule and its mirror image, only one is listed. The index chooses iteration counts and start words."""
    curves = [LSystem("F", {"F": body}, angle, 3, name="Generated curve") for angle, body in dict.fromkeys(_curves())]
    plants = [LSystem("F", {"F": body}, 90, 3, name="Generated plant") for body in _plants("F", "[+FF]", "[-FF]")]
    plants += [LSystem("X", {"X": body, "F": "FF"}, 25, 5, name="Generated plant") for body in _plants("X")]
    return [Grammar(system, (system.angle,), (system.iterations,), True) for system in curves] + [
        Grammar(system, _PLANT_ANGLES, (system.iterations,), True) for system in plants
    ]


def _curves() -> Iterator[tuple[int, str]]:
    for angle, choices, most_strokes in _LATTICES:
        full = 360 // angle
        for strokes in range(2, most_strokes + 1):
            for turns in itertools.product(choices, repeat=strokes - 1):
                left_over = sum(turns) % full
                if (left_over and strokes > _MOST_UNBALANCED) or not any(turns):
                    continue
                opposite = tuple(-turn if -turn in choices else turn for turn in turns)
                # Walking a rule backwards draws the same figure too.
                if turns == max(turns, opposite, turns[::-1], opposite[::-1]):
                    body = "F" + "".join(spelt_turn(turn) + "F" for turn in turns)
                    yield angle, body
                    yield angle, body + spelt_turn(-sum(turns) if left_over else 0)


def _plants(bud: str, *longer_branches: str) -> Iterator[str]:
    """A stem and up to four more parts, of which at least one is a branch, and perhaps a tip."""
    parts = ("F", f"[+{bud}]", f"[-{bud}]", *longer_branches)
    tips = ("", f"[{bud}]", f"+{bud}", f"-{bud}", bud)
    bodies = set()
    for count in range(1, 5):
        for chosen, tip in itertools.product(itertools.product(parts, repeat=count), tips):
            body = "F" + "".join(chosen) + tip
            if "[" in "".join(chosen) and 2 <= body.count(bud) <= 5 and (bud == "F" or body.count("F") <= 2):
                bodies.add(min(sorted_branches(body), sorted_branches(mirrored(body))))
    return iter(sorted(bodies, key=lambda body: (len(body), body)))
