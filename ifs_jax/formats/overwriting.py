"""The guard that keeps a file of systems from being replaced by mistake."""

import os
from pathlib import Path

from ifs_jax.errors import InputError
from ifs_jax.formats.files import blaming, json_values, read_text
from ifs_jax.formats.fractint_blocks import blocks


def check_replaceable(path: Path, source: object = None) -> None:
    """Refuses a file of several entries, and the file `source` from which the system was read."""
    if not os.path.isfile(path):
        return
    way_out = "choose another name, or replace it with --force (force=True in Python)"
    if isinstance(source, str | os.PathLike) and os.path.exists(source) and path.samefile(source):
        raise InputError(f"{path} is the file being read, and would be lost; {way_out}")
    with blaming(path):
        count = _entry_count(path)
    if count > 1:
        raise InputError(f"{path} holds {count} entries, which would be lost; {way_out}")


def _entry_count(path: Path) -> int:
    """Entries that cannot be drawn count too, since their owner may yet mend them."""
    match path.suffix.lower():
        case ".l" | ".ifs" | ".par":
            return len(list(blocks(read_text(path))))
        case ".flame":
            return read_text(path).count("</flame>")
        case ".json":
            text = read_text(path)
            try:
                return len(json_values(text))
            except InputError:
                return text.count('"family"') + text.count('"iteration"')
    return 1
