"""What inference returns."""

import dataclasses
from typing import Any, Literal, NamedTuple

from ifs_jax.formats.system_files import system_to_dict
from ifs_jax.pictures.imaging import Box
from ifs_jax.systems import System

RUNNERS_UP = 3


class RunnerUp(NamedTuple):
    system: System
    score: float


class Finding(NamedTuple):
    """One search's best system. `score` is the search's own measure, and compares only with its other findings."""

    system: System
    score: float
    matches: bool
    runners_up: tuple[System, ...] = ()
    # For a figure of ink on a plain ground, the length of its straight strokes in pixels: 0 if it has none.
    stroke: float | None = None


@dataclasses.dataclass(frozen=True)
class Answer:
    verdict: Literal["match", "approximate", "none"]
    score: float
    system: System | None
    # The part of the picture that the system draws.
    region: Box
    seconds: float
    # Systems of another family that match too.
    alternatives: tuple[System, ...] = ()
    # When nothing matches, the closest other systems, from the highest score down.
    runners_up: tuple[RunnerUp, ...] = ()
    # Whether Ctrl-C cut the search short.
    interrupted: bool = False
    # For an approximate answer, the pixel around which it differs most.
    differs_at: tuple[int, int] | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "score": round(self.score, 4),
            "seconds": round(self.seconds, 2),
            "system": system_to_dict(self.system) if self.system else None,
            "region": list(self.region),
            "alternatives": list(map(system_to_dict, self.alternatives)),
            "runners_up": [
                {"score": round(score, 4), "system": system_to_dict(system)} for system, score in self.runners_up
            ],
            "interrupted": self.interrupted,
            "differs_at": self.differs_at and list(self.differs_at),
        }


class Advance(NamedTuple):
    """The event of a search taking a step. `share` is the part of the effort that is spent."""

    share: float
    family: str


class Candidate(NamedTuple):
    """The event of a system being found that is better than any before it."""

    system: System
    score: float
    region: Box


Event = Advance | Candidate | Answer


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a search, with the best answer so far."""

    def __init__(self, answer: Answer) -> None:
        self.answer = answer
