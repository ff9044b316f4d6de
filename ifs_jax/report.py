"""Answers as people see them: text, and a comparison picture."""

from PIL import Image, ImageChops

from ifs_jax.inference.answer import Answer
from ifs_jax.systems import Julia, LSystem, System

_LARGEST_PANEL = 1024
_GAP = 8


def describe(answer: Answer) -> str:
    if answer.system is None:
        return "none (nothing to fit)"
    lines = _julia_lines(answer.system) if isinstance(answer.system, Julia) else _lsystem_lines(answer.system)
    return "\n  ".join([f"{answer.verdict} (score {answer.score:.3f}, {answer.seconds:.1f} s)", *map(printable, lines)])


def printable(text: str) -> str:
    """Control characters and undecodable bytes in names are shown as escapes, not sent to the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _julia_lines(system: Julia) -> list[str]:
    real, imaginary = round(system.c.real, 5) + 0.0, round(system.c.imag, 5)
    iterations = f"{system.iterations} iterations"
    if (bound := system.iterations_at_least) is not None:
        iterations = f"at least {bound} iterations" + (
            f" (redrawn with {system.iterations})" * (bound != system.iterations)
        )
    return [
        f"Julia set of z^2 + c, c = {real:.5f} {'-' if imaginary < 0 else '+'} {abs(imaginary):.5f}i",
        f"{iterations}, zoom {system.zoom:.4f}",
    ]


def _lsystem_lines(system: LSystem) -> list[str]:
    letters = f"{system.draw} draws" + (f", {system.move} moves" if system.move else "")
    return [
        "L-system" + (f": {system.name}" if system.name else ""),
        f"axiom {system.axiom}",
        *(f"{letter} -> {body}" for letter, body in system.rules.items()),
        f"angle {system.angle:g}, {system.iterations} iterations, {letters}",
    ]


def comparison(picture: Image.Image, system: System) -> Image.Image:
    """Input, redrawing and their difference, side by side."""
    redrawing = system.picture(min(max(picture.size), _LARGEST_PANEL))
    shown = picture.resize(redrawing.size)
    sheet = Image.new("RGB", (3 * shown.width + 2 * _GAP, shown.height), "grey")
    for place, panel in enumerate((shown, redrawing, ImageChops.difference(shown, redrawing))):
        sheet.paste(panel, (place * (shown.width + _GAP), 0))
    return sheet
