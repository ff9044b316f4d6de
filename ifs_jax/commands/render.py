"""`ifs-jax render`."""

import os
from argparse import Namespace
from pathlib import Path

from ifs_jax.catalogue.names import named_systems
from ifs_jax.commands.choosing import adjusted, given_entries
from ifs_jax.errors import InputError, complain, printable
from ifs_jax.file_names import numbered, safe_stem
from ifs_jax.formats.entries import Entry
from ifs_jax.formats.files import blaming
from ifs_jax.formats.writing import write
from ifs_jax.sources import chosen
from ifs_jax.systems.fields import frame_shape


def run(options: Namespace) -> int:
    if options.list:
        _list(options)
        return 0
    entries, out = given_entries(options), Path(options.out)
    # Mistakes that would spoil every entry are reported once.
    frame_shape(options.size, 1)
    if out.suffix and not os.path.isdir(out) and not options.out.endswith(("/", os.sep)):
        if options.format and out.suffix.lower() != f".{options.format}":
            raise InputError(f"--format={options.format} is for a folder, and {out} has its own ending")
        _draw(chosen(entries, None, options.source), out, options)
        return 0
    status, taken = 0, set[str]()
    for entry in entries:
        stem = numbered(safe_stem(entry.name), lambda name: name.casefold() in taken)
        taken.add(stem.casefold())
        try:
            _draw(entry, out / f"{stem}.{options.format or 'png'}", options)
        except InputError as error:
            status = 1
            complain(error)
    return status


def _draw(entry: Entry, path: Path, options: Namespace) -> None:
    system = entry.system()
    if os.path.exists(options.source) and os.path.exists(path) and path.samefile(options.source):
        raise InputError(f"{path} is the file being read, and would be lost; choose another --out")
    with blaming(entry.place):
        system = adjusted(system, options)
        if options.zoom is not None or options.at:
            system = system.zoomed(1 if options.zoom is None else options.zoom, options.at or (0.5, 0.5))
        write(system, path, options.size, options.samples)
    print(printable(str(path)), flush=True)


def _list(options: Namespace) -> None:
    if not options.source:
        for name, system in named_systems():
            if options.family in (None, system.family):
                print(f"{system.family:<11}{name}")
        return
    for entry in given_entries(options):
        if isinstance(entry.content, InputError):
            complain(entry.content)
        else:
            print(printable(entry.name))
