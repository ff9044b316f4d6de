"""The flags by which `render` and `vary` are given a system and its look."""

from argparse import Namespace

from ifs_jax.errors import InputError
from ifs_jax.families import family_named
from ifs_jax.families.escape_time.formulas import formula_of
from ifs_jax.families.escape_time.system import Julia, Mandelbrot
from ifs_jax.families.lsystem.typed import typed_lsystem
from ifs_jax.formats.entries import Entry
from ifs_jax.formats.typed import typed_c
from ifs_jax.sources import chosen, entries_of
from ifs_jax.systems import System

_FIELDS = ("iterations", "angle", "draw", "move", "line_width", "rotation", "centre", "formula", "p", "width")
_POINTS = {"centre": "the centre", "p": "p"}


def given_entries(options: Namespace) -> list[Entry]:
    given = sum((bool(options.source), options.c is not None, options.axiom is not None))
    # Read first, so that a mistake in it is not blamed on the system.
    formula_of(options.formula)
    if not given and options.formula is not None:
        return [Entry.parsed("mandelbrot", "the formula", Mandelbrot)]
    if given != 1:
        raise InputError("give one system: a file, a catalogue name, a value of c, or --axiom with --rule and --angle")
    if not options.source and (options.entry or options.family):
        raise InputError("--entry and --family choose among the systems of a file or the catalogue")
    if options.rule and options.axiom is None:
        raise InputError("--rule needs --axiom")
    if options.axiom is not None:
        if options.angle is None:
            raise InputError("--axiom needs --angle, in degrees")
        grammar = (options.axiom, options.rule, options.angle, options.draw, options.move)
        return [Entry.parsed("lsystem", "the L-system", lambda: typed_lsystem(*grammar))]
    if options.c is not None:
        c = _point("c", options.c)
        return [Entry.parsed("julia", "c", lambda: Julia(c))]
    entries = entries_of(options.source, options.family)
    return entries if options.entry is None else [chosen(entries, options.entry, options.source)]


def adjusted(
    system: System, options: Namespace, zoom: float | None = None, at: tuple[float, float] | None = None
) -> System:
    family, changes = (
        family_named(system.family),
        {name: value for name in _FIELDS if (value := vars(options)[name]) is not None},
    )
    if foreign := [name for name in changes if name not in family.settable(system)]:
        raise InputError(f"this system, of family {system.family}, takes no --{foreign[0].replace('_', '-')}")
    changes |= {name: _point(words, changes[name]) for name, words in _POINTS.items() if name in changes}
    system = system.with_fields(**changes)
    if zoom is not None or at:
        system = system.zoomed(1 if zoom is None else zoom, at or (0.5, 0.5))
    if options.iterations is None and (zoom is not None or "width" in changes):
        system = family.resolved(system)
    return system.recoloured(options.colours, options.background) if options.colours or options.background else system


def _point(name: str, text: str) -> complex:
    if (point := typed_c(text)) is None:
        raise InputError(f"{name} is a complex number, such as -0.8+0.156i, not {text!r}")
    return point
