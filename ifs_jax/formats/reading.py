"""The systems in a file of any format that holds them."""

import functools
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

from ifs_jax.errors import InputError
from ifs_jax.families import all_families
from ifs_jax.formats.entries import Entry
from ifs_jax.formats.files import PICTURE_ENDINGS, blaming, json_values, read_text
from ifs_jax.formats.fractint_blocks import Block, entries
from ifs_jax.formats.pngs import system_text_in
from ifs_jax.formats.system_files import system_from_dict
from ifs_jax.systems import System


def block_readers() -> dict[str, Callable[[Block], System]]:
    """By a file's ending, how each of its entries is read."""
    return {ending: read for family in all_families() for ending, read in family.readers.items()}


def read_entries(path: Path) -> list[Entry]:
    """The ending tells the format, and is taken for JSON if it tells nothing."""
    ending, readers = path.suffix.lower(), block_readers()
    with blaming(path):
        if ending not in readers and any(ending in family.exports for family in all_families()):
            raise InputError(f"{ending} files are written, but not read; use the system's .json or .png")
        text = system_text_in(path) if ending in PICTURE_ENDINGS else read_text(path)
        found = entries(text, path, readers[ending]) if ending in readers else _json_entries(json_values(text), path)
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
