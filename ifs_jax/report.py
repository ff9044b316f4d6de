"""Answers as people see them: text, and a comparison picture."""

from PIL import Image, ImageChops

from ifs_jax.inference.answer import Answer
from ifs_jax.systems import Affine, Julia, LSystem, Mandelbrot, System
from ifs_jax.systems.julia import decimals

_LARGEST_PANEL = 1024
_GAP = 8


def describe(answer: Answer) -> str:
    if answer.system is None:
        return "none (nothing to fit)"
    lines = _lines(answer.system)
    for title, *details in map(_lines, answer.alternatives):
        lines += [f"Also matches: {title}", *(f"  {line}" for line in details)]
    for other in answer.runners_up:
        title, *details = _lines(other.system)
        lines += [f"Runner-up (score {other.score:.3f}): {title}", *(f"  {line}" for line in details)]
    timing = f"{'interrupted after ' * answer.interrupted}{answer.seconds:.1f} s"
    return "\n  ".join([f"{answer.verdict} (score {answer.score:.3f}, {timing})", *map(printable, lines)])


def printable(text: str) -> str:
    """Control characters and undecodable bytes in names are shown as escapes, not sent to the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _lines(system: System) -> list[str]:
    if isinstance(system, Affine):
        return _affine_lines(system)
    return _lsystem_lines(system) if isinstance(system, LSystem) else _escape_lines(system)


def _affine_lines(system: Affine) -> list[str]:
    return [
        f"Affine IFS of {len(system.maps)} maps" + (f": {system.name}" if system.name else ""),
        "x' = ax + by + e, y' = cx + dy + f, with probability p",
        "".join(f"{name:>9}" for name in "abcdefp"),
        *("".join(f" {round(value, 4) + 0.0:8.4f}" for value in row) for row in system.maps),
    ]


def _escape_lines(system: Julia | Mandelbrot) -> list[str]:
    if isinstance(system, Julia):
        digits = decimals(system.c_error)
        precision = f"to within {system.c_error:.{digits}f}" if system.c_error else "not settled by the picture"
        title = f"Julia set of z^2 + c, c = {_complex_text(system.c, digits)} ({precision})"
    else:
        # To about a pixel.
        title = f"Mandelbrot set, centred on {_complex_text(system.centre or 0j, 2 + len(f'{system.zoom:.0f}'))}"
    iterations = f"{system.iterations} iterations"
    if (bound := system.iterations_at_least) is not None:
        iterations = f"at least {bound} iterations" + (
            f" (redrawn with {system.iterations})" * (bound != system.iterations)
        )
    return [title, f"{iterations}, zoom {system.zoom:.4g}"]


def _complex_text(z: complex, digits: int) -> str:
    real, imaginary = round(z.real, digits) + 0.0, round(z.imag, digits)
    return f"{real:.{digits}f} {'-' if imaginary < 0 else '+'} {abs(imaginary):.{digits}f}i"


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
