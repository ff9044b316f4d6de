"""Users' collections of systems, in our files, Fractint's, or any other that a family reads."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ifs_jax.errors import InputError, printable
from ifs_jax.families import all_families, family_named
from ifs_jax.formats.files import blaming, files_in, json_values, read_text
from ifs_jax.formats.reading import block_readers, read_entries
from ifs_jax.formats.system_files import system_from_dict
from ifs_jax.systems import System

# Each family's search picks out the entries that its family made.
Library = Sequence[object]

_log = logging.getLogger(__name__)


def read_library(path: Path) -> Library:
    """The entries of one file, or of every library file in a folder. Systems that no search uses are passed over."""
    files = files_in(path, (".json", *block_readers())) if os.path.isdir(path) else [path]
    if not (entries := [entry for file in files for entry in _entries(file) if entry]):
        raise InputError(f"{path}: holds no L-system and no affine system")
    return entries


def _entries(file: Path) -> Iterator[object | None]:
    if file.suffix.lower() not in block_readers():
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


def _json_entry(fields: Any, default_name: str) -> object | None:
    foreign = (family.foreign_entry(fields, default_name) for family in all_families() if isinstance(fields, dict))
    return next(filter(None, foreign), None) or _entry(system_from_dict(fields), default_name)


def _entry(system: System, default_name: str) -> object | None:
    return family_named(system.family).library_entry(system, default_name)
