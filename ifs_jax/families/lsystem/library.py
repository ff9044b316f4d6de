"""L-systems as the entries of a library: the rules, and the angles and iteration counts at which they are tried."""

from typing import Any

import numpy as np

from ifs_jax.errors import InputError
from ifs_jax.families.lsystem.fractint_turtle import without_pens
from ifs_jax.families.lsystem.grammar import Grammar
from ifs_jax.families.lsystem.l_reading import in_plain_terms
from ifs_jax.families.lsystem.system import MAX_ITERATIONS, LSystem

# Besides its own iteration count, an entry is tried at each count that gives this many strokes.
_STROKE_RANGE = (6, 150_000)
_EXTRA_ITERATIONS = 16


def from_authors_format(fields: dict[str, Any], default_name: str) -> Grammar:
    """Reads a grammar as the paper's authors store it."""
    if not isinstance(fields.get("iteration"), int) or fields["iteration"] < 0:
        raise InputError('a grammar needs "iteration", a whole number')
    rules = {key: value for key, value in fields.items() if len(key) == 1}
    return Grammar.from_paper_rules(rules, fields["iteration"], fields.get("title", default_name))


def drawable(grammar: Grammar) -> Grammar:
    if len(grammar.system.strokes()) == 0:
        raise InputError(f"{grammar.system.name} draws nothing")
    return grammar


def as_entry(system: LSystem, default_name: str = "") -> Grammar:
    """Without the system's framing and colours."""
    if system.dialect:
        system = in_plain_terms(system.rewritten(without_pens))
    grammar = (system.axiom, system.rules, system.angle, system.iterations, system.draw, system.move)
    bare = LSystem(*grammar, system.name or default_name, system.source, dialect=system.dialect)
    return Grammar(bare, (system.angle,), tuple(sorted({system.iterations, *likely_iteration_counts(system)})))


def likely_iteration_counts(system: LSystem, stroke_range: tuple[int, int] = _STROKE_RANGE) -> tuple[int, ...]:
    strokes = system.turtle.sizes(min(system.iterations + _EXTRA_ITERATIONS, MAX_ITERATIONS))[:, 0]
    fitting = np.flatnonzero((strokes >= stroke_range[0]) & (strokes <= stroke_range[1]))
    return tuple(fitting[fitting >= system.iterations - _EXTRA_ITERATIONS].tolist())
