"""Collections of L-systems and affine systems, from system files and from the paper's authors' grammar files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ifs_jax.errors import InputError
from ifs_jax.formats.json_files import blaming, read_json
from ifs_jax.formats.system_files import system_from_dict
from ifs_jax.systems import Affine, LSystem
from ifs_jax.systems.grammar import START, Grammar

# Besides its own iteration count, an entry is tried at each count that gives this many strokes.
_STROKE_RANGE = (6, 150_000)
_EXTRA_ITERATIONS = 16


class Library(NamedTuple):
    grammars: Sequence[Grammar] = ()
    attractors: Sequence[Affine] = ()


def read_library(path: Path) -> Library:
    """The entries of one JSON file, or of every JSON file in a folder. Julia sets among them are passed over."""
    files = [path]
    if path.is_dir():
        files = sorted(f for f in path.rglob("*") if f.suffix.lower() == ".json" and not f.name.startswith("."))
    entries = []
    for file in files:
        with blaming(file):
            content = read_json(file)
            entries += [_entry(fields, file.stem) for fields in (content if isinstance(content, list) else [content])]
    if not any(entries):
        raise InputError(f"{path}: holds no L-system and no affine system")
    return Library([e for e in entries if isinstance(e, Grammar)], [e for e in entries if isinstance(e, Affine)])


def _entry(fields: Any, default_name: str) -> Grammar | Affine | None:
    if isinstance(fields, dict) and START in fields:
        if not isinstance(fields.get("iteration"), int) or fields["iteration"] < 0:
            raise InputError('a grammar needs "iteration", a whole number')
        rules = {key: value for key, value in fields.items() if len(key) == 1}
        grammar = Grammar.from_paper_rules(rules, fields["iteration"], fields.get("title", default_name))
    else:
        system = system_from_dict(fields)
        if isinstance(system, Affine):
            return Affine(system.maps, system.name or default_name, system.source)
        if not isinstance(system, LSystem):
            return None
        grammar = as_entry(system, default_name)
    if len(grammar.system.strokes()) == 0:
        raise InputError(f"{grammar.system.name} draws nothing")
    return grammar


def as_entry(system: LSystem, default_name: str = "") -> Grammar:
    """Without the system's framing and colours."""
    name = system.name or default_name
    bare = LSystem(
        system.axiom, system.rules, system.angle, system.iterations, system.draw, system.move, name, system.source
    )
    return Grammar(bare, (system.angle,), tuple(sorted({system.iterations, *likely_iteration_counts(system)})))


def likely_iteration_counts(system: LSystem, stroke_range: tuple[int, int] = _STROKE_RANGE) -> tuple[int, ...]:
    strokes = system.turtle.sizes(min(system.iterations + _EXTRA_ITERATIONS, 1000))[:, 0]
    fitting = np.flatnonzero((strokes >= stroke_range[0]) & (strokes <= stroke_range[1]))
    return tuple(fitting[fitting >= system.iterations - _EXTRA_ITERATIONS].tolist())
