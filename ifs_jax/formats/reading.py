"""The systems in a file of any format that holds them."""

import functools
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

from ifs_jax.errors import InputError
from ifs_jax.formats.entries import Entry
from ifs_jax.formats.files import blaming, json_values, read_text
from ifs_jax.formats.fractint import blocks, ifs_files, l_reading
from ifs_jax.formats.pngs import system_text_in
from ifs_jax.formats.system_files import system_from_dict
from ifs_jax.pictures import ENDINGS
from ifs_jax.systems import System

FRACTINT_READERS: dict[str, Callable[[blocks.Block], System]] = {".l": l_reading.parse, ".ifs": ifs_files.parse}
_WRITTEN_ONLY = (".par", ".flame", ".svg")


def read_entries(path: Path) -> list[Entry]:
    """The ending tells the format, and is taken for JSON if it tells nothing."""
    ending = path.suffix.lower()
    with blaming(path):
        if ending in _WRITTEN_ONLY:
            raise InputError(f"{ending} files are written, but not read; use the system's .json or .png")
        text = system_text_in(path) if ending in ENDINGS else read_text(path)
        if ending in FRACTINT_READERS:
            found = blocks.entries(text, path, FRACTINT_READERS[ending])
        else:
            found = _json_entries(json_values(text), path)
        if not found:
            raise InputError("holds no system")
    return found


def _json_entries(values: list[Any], path: Path) -> list[Entry]:
    if len(values) == 1:
        return [Entry.parsed(path.stem, str(path), functools.partial(system_from_dict, values[0]))]
    names = [_name(fields) or f"{path.stem}-{number}" for number, fields in enumerate(values, 1)]
    return [
        Entry.parsed(name, f"{path}, entry {number}, {name}", functools.partial(system_from_dict, fields))
        for number, (name, fields) in enumerate(zip(names, values, strict=True), 1)
    ]


def _name(fields: Any) -> str:
    if not isinstance(fields, dict):
        return ""
    return PurePath(str(fields["picture"])).stem if "picture" in fields else str(fields.get("name", ""))
