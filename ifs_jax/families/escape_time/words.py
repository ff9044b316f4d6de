"""Escape-time systems in words."""

import math

from ifs_jax.families.escape_time.plane_view import PlaneView
from ifs_jax.families.escape_time.system import USUAL_P, EscapeTime, Julia, Mandelbrot, decimals

# The well-known regions of the Mandelbrot set's upper half, each as a disc. The first that holds a view names it.
_REGIONS = (
    ("triple spiral valley", -0.1 + 0.655j, 0.06),
    ("quad spiral valley", 0.27 + 0.49j, 0.05),
    ("sceptre valley", -1.25 + 0.04j, 0.05),
    ("the period-3 copy", -1.765, 0.03),
    ("the cascade at the Feigenbaum point", -1.401155, 0.02),
    ("seahorse valley", -0.76 + 0.11j, 0.13),
    ("elephant valley", 0.32 + 0.03j, 0.09),
    ("the needle", -1.72, 0.29),
)


def of_julia_set(system: Julia) -> list[str]:
    digits = decimals(system.c_error)
    precision = f"to within {system.c_error:.{digits}f}" if system.c_error else "not settled by the picture"
    title = f"Julia set of {_formula(system)}, c = {complex_text(system.c, digits)} ({precision})"
    view = [f"centred on {middle_text(system)}, {view_text(system)}"] * (abs(system.middle) * system.zoom > 0.1)
    return [title, f"{_iterations(system)}, zoom {system.zoom:.4g}", *view, *_axis(system)]


def of_plane(system: Mandelbrot) -> list[str]:
    title = system.iteration.title or "Parameter plane"
    title += f"{',' if system.iteration.name else ' of'} {_formula(system, named=False)}" if system.formula else ""
    region, middle = region_of(system), middle_text(system)
    if system.location == "nearby":
        title += f", {f'{region}, ' * bool(region)}near {complex_text(system.middle, 3)}"
        return [title, f"the closest view is centred on {middle}, {view_text(system)}", *_axis(system)]
    lines = [f"{title}, centred on {middle}{f', in {region}' * bool(region)}", view_text(system)]
    lines.append(f"{_iterations(system)}, zoom {system.zoom:.4g}")
    if system.iteration.is_mirrored and abs(system.middle.imag) * system.zoom > 0.1:
        lines.append("The mirror place, with the other sign of i, is the same picture flipped")
    if system.location == "one of many":
        lines.append("Other places draw this picture too; this is the shallowest that was found")
    return [*lines, *_axis(system)]


def region_of(system: Mandelbrot) -> str:
    """The well-known region that holds the view, if any does."""
    place = complex(system.middle.real, abs(system.middle.imag))
    names = (name for name, centre, radius in _REGIONS if abs(place - centre) < radius > system.width / 3)
    return "" if system.formula else next(names, "")


def complex_text(z: complex, digits: int) -> str:
    real, imaginary = round(z.real, digits) + 0.0, round(z.imag, digits)
    return f"{real:.{digits}f} {'-' if imaginary < 0 else '+'} {abs(imaginary):.{digits}f}i"


def middle_text(system: PlaneView) -> str:
    """It is given to about a pixel."""
    return complex_text(system.middle, 2 + len(f"{system.zoom:.0f}"))


def view_text(system: PlaneView) -> str:
    times = float(f"{system.magnification:.3g}")
    parts = [
        f"width {system.width:.4g}",
        f"magnified {times:,.0f} times" if 100 <= times < 1e9 else f"magnified {times:g} times",
    ]
    parts += [f"turned {system.rotation:.1f}\N{DEGREE SIGN} anticlockwise"] * (abs(system.rotation) >= 0.05)
    return ", ".join(parts + [f"stretched {system.stretch:.3g} times across"] * (abs(math.log(system.stretch)) > 0.005))


def _formula(system: EscapeTime, named: bool = True) -> str:
    own = system.iteration
    text = f"the {own.title}'s {own.text}" if named and own.name else own.text
    return text + f", p = {complex_text(USUAL_P if system.p is None else system.p, 4)}" * own.uses("p")


def _axis(system: EscapeTime) -> list[str]:
    matters = not system.iteration.is_mirrored and not (isinstance(system, Julia) and system.iteration.folds)
    return [f"The imaginary axis points {'down' if system.flipped else 'up'}"] * (matters or bool(system.flipped))


def _iterations(system: EscapeTime) -> str:
    if (bound := system.iterations_at_least) is None:
        return f"{system.iterations} iterations"
    return f"at least {bound} iterations" + f" (redrawn with {system.iterations})" * (bound != system.iterations)
