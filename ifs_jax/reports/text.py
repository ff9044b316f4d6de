"""Answers and systems in words."""

from ifs_jax.errors import printable
from ifs_jax.families import family_named
from ifs_jax.inference.answer import Answer
from ifs_jax.systems import System


def describe(answer: Answer) -> str:
    if answer.system is None:
        return "none (nothing to fit)"
    lines = system_lines(answer.system)
    for title, *details in map(system_lines, answer.alternatives):
        lines += [f"Also matches: {title}", *(f"  {line}" for line in details)]
    for other in answer.runners_up:
        title, *details = system_lines(other.system)
        lines += [f"Runner-up (score {other.score:.3f}): {title}", *(f"  {line}" for line in details)]
    timing = f"{'interrupted after ' * answer.interrupted}{answer.seconds:.1f} s"
    return "\n  ".join([f"{answer.verdict} (score {answer.score:.3f}, {timing})", *map(printable, lines)])


def system_lines(system: System) -> list[str]:
    return family_named(system.family).describe(system)
