"""Collections of L-systems and affine systems, in our files, Fractint's, or those of the paper's authors."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ifs_jax.errors import InputError, printable
from ifs_jax.formats.files import blaming, files_in, json_values, read_text
from ifs_jax.formats.fractint.l_reading import in_plain_terms
from ifs_jax.formats.reading import FRACTINT_READERS, read_entries
from ifs_jax.formats.system_files import system_from_dict
from ifs_jax.systems import Affine, LSystem, System
from ifs_jax.systems.fractint_turtle import without_pens
from ifs_jax.systems.grammar import START, Grammar
from ifs_jax.systems.lsystem import MAX_ITERATIONS

# Besides its own iteration count, an entry is tried at each count that gives this many strokes.
_STROKE_RANGE = (6, 150_000)
_EXTRA_ITERATIONS = 16
_ENDINGS = (".json", *FRACTINT_READERS)
_log = logging.getLogger(__name__)


class Library(NamedTuple):
    grammars: Sequence[Grammar] = ()
    attractors: Sequence[Affine] = ()


def read_library(path: Path) -> Library:
    """The entries of one file, or of every library file in a folder. Julia sets among them are passed over."""
    files = files_in(path, _ENDINGS) if os.path.isdir(path) else [path]
    entries = [entry for file in files for entry in _entries(file)]
    if not any(entries):
        raise InputError(f"{path}: holds no L-system and no affine system")
    return Library([e for e in entries if isinstance(e, Grammar)], [e for e in entries if isinstance(e, Affine)])


def _entries(file: Path) -> Iterator[Grammar | Affine | None]:
    if file.suffix.lower() not in FRACTINT_READERS:
        with blaming(file):
            yield from (_json_entry(fields, file.stem) for fields in json_values(read_text(file)))
        return
    # Collections that have been passed around mostly hold a few entries that cannot be used.
    for entry in read_entries(file):
        try:
            system = entry.system()
            with blaming(entry.place):
                usable = _entry(system, entry.name)
            yield usable
        except InputError as error:
            _log.warning("passed over: %s", printable(str(error)))


def _json_entry(fields: Any, default_name: str) -> Grammar | Affine | None:
    if not (isinstance(fields, dict) and START in fields):
        return _entry(system_from_dict(fields), default_name)
    if not isinstance(fields.get("iteration"), int) or fields["iteration"] < 0:
        raise InputError('a grammar needs "iteration", a whole number')
    rules = {key: value for key, value in fields.items() if len(key) == 1}
    return _drawable(Grammar.from_paper_rules(rules, fields["iteration"], fields.get("title", default_name)))


def _entry(system: System, default_name: str) -> Grammar | Affine | None:
    if isinstance(system, Affine):
        return Affine(system.maps, system.name or default_name, system.source)
    return _drawable(as_entry(system, default_name)) if isinstance(system, LSystem) else None


def _drawable(grammar: Grammar) -> Grammar:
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
