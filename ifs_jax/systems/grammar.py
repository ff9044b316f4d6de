"""A grammar as the paper uses it: rules that start from S, drawn at every angle and five iteration counts."""

import dataclasses
from collections.abc import Mapping

from ifs_jax.systems.lsystem import LSystem

START = "S"
ANGLES = tuple(range(5, 180, 5))
ITERATION_OFFSETS = (0, 2, 4, 6, 8)


def paper_system(rules: Mapping[str, str], angle: float, iterations: int, name: str = "") -> LSystem:
    """The start word is the right side of S, which is then rewritten like any other letter."""
    return LSystem(rules[START], rules, angle, iterations, name=name)


@dataclasses.dataclass(frozen=True)
class Grammar:
    """One set of rules, with the angles and iteration counts at which it is worth drawing."""

    system: LSystem
    angles: tuple[float, ...]
    iteration_counts: tuple[int, ...]

    @classmethod
    def from_paper_rules(cls, rules: Mapping[str, str], iteration: int, name: str = "") -> "Grammar":
        counts = tuple(iteration + offset for offset in ITERATION_OFFSETS)
        return cls(paper_system(rules, ANGLES[0], counts[-1], name), ANGLES, counts)

    def at(self, angle: float, iterations: int) -> LSystem:
        return dataclasses.replace(self.system, angle=angle, iterations=iterations)

    def systems(self) -> list[LSystem]:
        return [self.at(angle, count) for angle in self.angles for count in self.iteration_counts]
