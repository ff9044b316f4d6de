"""Answers and systems in words."""

from ifs_jax.errors import printable
from ifs_jax.families import family_named
from ifs_jax.inference.answer import Answer
from ifs_jax.systems import System

NOTHING_RESEMBLES = (
    "Nothing that was found resembles the picture.",
    "Try --crop if the fractal is only a part of it, --effort=deep for a longer search, or --family for a best guess.",
)


def describe(answer: Answer) -> str:
    if answer.system is None and not answer.runners_up:
        return "none (nothing to fit)"
    lines = system_lines(answer.system) if answer.system else list(NOTHING_RESEMBLES)
    if answer.differs_at:
        lines.append("Differs most around pixel {}, {}".format(*answer.differs_at))
    for title, *details in map(system_lines, answer.alternatives):
        lines += [f"Also matches: {title}", *(f"  {line}" for line in details)]
    for other in answer.runners_up if answer.system else ():
        title, *details = system_lines(other.system)
        lines += [f"Runner-up (score {other.score:.3f}): {title}", *(f"  {line}" for line in details)]
    timing = f"{'interrupted after ' * answer.interrupted}{answer.seconds:.1f} s"
    return "\n  ".join([f"{answer.verdict} (score {answer.score:.3f}, {timing})", *map(printable, lines)])


def system_lines(system: System) -> list[str]:
    return family_named(system.family).describe(system)
