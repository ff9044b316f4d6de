"""Answers and systems in words."""

from ifs_jax.errors import printable
from ifs_jax.inference.answer import Answer
from ifs_jax.systems import Affine, Julia, LSystem, Mandelbrot, System
from ifs_jax.systems.julia import decimals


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
        title = f"Julia set of z^2 + c, c = {complex_text(system.c, digits)} ({precision})"
    else:
        # To about a pixel.
        title = f"Mandelbrot set, centred on {complex_text(system.centre or 0j, 2 + len(f'{system.zoom:.0f}'))}"
    iterations = f"{system.iterations} iterations"
    if (bound := system.iterations_at_least) is not None:
        iterations = f"at least {bound} iterations" + (
            f" (redrawn with {system.iterations})" * (bound != system.iterations)
        )
    return [title, f"{iterations}, zoom {system.zoom:.4g}"]


def complex_text(z: complex, digits: int) -> str:
    real, imaginary = round(z.real, digits) + 0.0, round(z.imag, digits)
    return f"{real:.{digits}f} {'-' if imaginary < 0 else '+'} {abs(imaginary):.{digits}f}i"


def _lsystem_lines(system: LSystem) -> list[str]:
    letters = f"{system.draw} draws" + (f", {system.move} moves" if system.move else "")
    letters = "on Fractint's turtle" if system.dialect else letters
    return [
        "L-system" + (f": {system.name}" if system.name else ""),
        f"axiom {system.axiom}",
        *(f"{letter} -> {body}" for letter, body in system.rules.items()),
        f"angle {system.angle:g}, {system.iterations} iterations, {letters}",
    ]
