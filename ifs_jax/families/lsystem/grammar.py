"""A grammar as the paper uses it: rules that start from S, drawn at every angle and five iteration counts."""

import dataclasses
import itertools
from collections.abc import Mapping

import numpy as np

from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.families.lsystem.turtle import COMMANDS

START = "S"
ANGLES = tuple(range(5, 180, 5))
ITERATION_OFFSETS = (0, 2, 4, 6, 8)
_CHALLENGING_LETTERS = "SABC"


def paper_system(rules: Mapping[str, str], angle: float, iterations: int, name: str = "") -> LSystem:
    """The start word is the right side of S, which is then rewritten like any other letter."""
    return LSystem(rules[START], rules, angle, iterations, name=name)


@dataclasses.dataclass(frozen=True)
class Grammar:
    """One set of rules, with the angles and iteration counts at which it is worth drawing."""

    system: LSystem
    angles: tuple[float, ...]
    iteration_counts: tuple[int, ...]
    # Enumerated by a program, not known by name: tried only when nothing else matches.
    is_generated: bool = False

    @classmethod
    def from_paper_rules(cls, rules: Mapping[str, str], iteration: int, name: str = "") -> "Grammar":
        counts = tuple(iteration + offset for offset in ITERATION_OFFSETS)
        return cls(paper_system(rules, ANGLES[0], counts[-1], name), ANGLES, counts)

    def at(self, angle: float, iterations: int) -> LSystem:
        return dataclasses.replace(self.system, angle=angle, iterations=iterations)

    def systems(self) -> list[LSystem]:
        return [self.at(angle, count) for angle in self.angles for count in self.iteration_counts]


def sample_challenging(rng: np.random.Generator) -> LSystem:
    """Four random rules of three to five symbols, as in the paper's challenging set.

    The paper gives no angle or iteration count. Here they are any of its angles and 4 to 8, and a system is kept if it
    has 20 to 3,000 strokes and is neither tiny nor nearly flat.
    """
    while True:
        rules = {letter: _balanced_word(rng) for letter in _CHALLENGING_LETTERS}
        iterations = int(rng.integers(4, 9))
        # Most systems fail here, which is far cheaper than building their turtles.
        rewriting = np.array([[word.count(letter) for letter in rules] for word in rules.values()])
        growth = np.sum([np.linalg.matrix_power(rewriting, count)[0] for count in range(iterations + 1)], 0)
        if not 20 <= growth @ [word.count("F") for word in rules.values()] <= 3000:
            continue
        system = paper_system(rules, int(rng.choice(ANGLES)), iterations)
        strokes = system.strokes()
        shorter, longer = sorted((np.ptp(strokes.real), np.ptp(strokes.imag)))
        if longer >= 3 and shorter >= 0.15 * longer:
            return system


def _balanced_word(rng: np.random.Generator) -> str:
    symbols = _CHALLENGING_LETTERS + "F" + COMMANDS
    while True:
        word = "".join(symbols[int(share * len(symbols))] for share in rng.random(3 + int(3 * rng.random())).tolist())
        depths = list(itertools.accumulate((symbol == "[") - (symbol == "]") for symbol in word))
        if min(depths) >= 0 and depths[-1] == 0:
            return word
