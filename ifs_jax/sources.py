"""Finds the systems that a user means by a file, a catalogue name or a value of c."""

import os
from pathlib import Path

from ifs_jax.errors import InputError
from ifs_jax.families import all_families
from ifs_jax.formats.entries import Entry
from ifs_jax.formats.files import blaming
from ifs_jax.formats.reading import read_entries
from ifs_jax.names import by_name, named_systems, nearest_names


def entries_of(source: str | os.PathLike[str], family: str | None = None) -> list[Entry]:
    """A file of that name comes first. `family` chooses between catalogue entries of one name."""
    if not isinstance(source, str) or os.path.exists(source) or os.sep in source[:2]:
        return read_entries(Path(source))
    with blaming(source):
        if typed := next(filter(None, (each.from_text(source) for each in all_families())), None):
            return [Entry(typed.family, source, typed)]
    if named := by_name(source, family):
        return [Entry(named[0], named[0], named[1])]
    if Path(source).suffix[1:].isalpha() or os.sep in source:
        return read_entries(Path(source))
    names = [name for name, _ in named_systems(family)]
    raise InputError(f"{source!r} is not a file, a value of c or a name in the catalogue{_hint(source, names)}")


def chosen(entries: list[Entry], name: str | None, source: object) -> Entry:
    """The entry of that name in any case, or the only one."""
    if name is None and len(entries) > 1:
        raise InputError(f"{source} holds {len(entries)} entries; choose one with --entry, which --list names")
    for entry in entries:
        if name is None or entry.name.casefold() == name.strip().casefold():
            return entry
    raise InputError(f"{source} has no entry {name!r}{_hint(name or '', [entry.name for entry in entries])}")


def _hint(name: str, names: list[str]) -> str:
    near = nearest_names(name, names)
    return f"; did you mean {' or '.join(map(repr, near))}?" if near else "; --list gives the names"
