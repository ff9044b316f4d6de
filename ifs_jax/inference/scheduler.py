"""The one loop that shares work among searches, by always advancing the one with the most promise for its cost.

Work is counted and never timed, so a busy machine gives the same answer. Its unit is about a second of a laptop's two
cores. The flags import this module, so it imports nothing slow.
"""

import dataclasses
import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ifs_jax.inference.answer import Finding

# The most work for one picture. With none there is no search, and the answer is the network's own.
EFFORTS = {"none": 0.0, "normal": 7.0, "deep": 120.0}
# Searches mostly succeed early, so one is given this many times the effort times the root of its promise. At normal
# effort, a promise of 0.4% earns only a start.
_SHARE = 2.27
# What it costs to turn to a search at all.
_START = 1.0


class Step(NamedTuple):
    """What a search yields: the work that it has just done, and what it has to show for it."""

    cost: float = 0.0
    finding: "Finding | None" = None
    # How likely the search now is to draw the picture, if that has changed.
    promise: float | None = None
    # The work to which its next step commits it, where that is far more than usual.
    ahead: float = 0.0
    # Works out its best so far, in case it is taken no further.
    guess: "Callable[[], Finding | None] | None" = None
    # Whether it has shown that no other search of its group can be right.
    settles: bool = False


@dataclasses.dataclass(eq=False)
class Task:
    """A search under way. The tasks of one group are rival accounts of the same pixels."""

    steps: Iterator[Step]
    promise: float
    group: Hashable = None
    spent: float = 0.0
    last: Step = dataclasses.field(default_factory=Step)

    @property
    def least_effort(self) -> float:
        """The effort at which its next step is worth taking."""
        return (
            (_START + self.spent + self.last.ahead) / (_SHARE * math.sqrt(self.promise)) if self.promise else math.inf
        )


class Scheduler:
    """It stops whenever its caller does, and goes on from there when it is run again."""

    def __init__(self, tasks: Iterable[Task]) -> None:
        self._waiting, self.spent = list(tasks), 0.0

    def run(self, effort: float) -> Iterator[tuple[Task, Step]]:
        """Takes steps until `effort` is spent in all, or no task is worth more of it. Ties go to the earlier task."""
        while self._waiting and self.spent < effort:
            task = min(self._waiting, key=lambda task: task.least_effort)
            if task.least_effort > effort:
                return
            if (step := next(task.steps, None)) is None:
                self._waiting.remove(task)
                continue
            self.spent += step.cost
            task.spent, task.last = task.spent + step.cost, step
            task.promise = task.promise if step.promise is None else step.promise
            if step.settles:
                self._waiting = [other for other in self._waiting if other is task or other.group != task.group]
            yield task, step
