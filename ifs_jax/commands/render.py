"""`ifs-jax render`."""

import os
from argparse import Namespace
from pathlib import Path

from ifs_jax.commands.choosing import adjusted, given_entries
from ifs_jax.errors import InputError, complain, printable
from ifs_jax.file_names import Folder, safe_stem
from ifs_jax.formats.entries import Entry
from ifs_jax.formats.files import blaming
from ifs_jax.formats.overwriting import check_replaceable
from ifs_jax.formats.writing import write
from ifs_jax.names import named_systems
from ifs_jax.progress import progress_bar
from ifs_jax.sources import chosen
from ifs_jax.systems.fields import frame_shape


def run(options: Namespace) -> int:
    if options.list:
        _list(options)
        return 0
    entries, out = given_entries(options), Path(options.out)
    # Mistakes that would spoil every entry are reported once.
    if options.size is not None:
        frame_shape(options.size, 1)
    if out.suffix and not os.path.isdir(out) and not options.out.endswith(("/", os.sep)):
        if options.format and out.suffix.lower() != f".{options.format}":
            raise InputError(f"--format={options.format} is for a folder, and {out} has its own ending")
        entry = chosen(entries, None, options.source)
        if not options.force:
            check_replaceable(out, options.source)
        _draw(entry, out, options)
        return 0
    status, folder, ending = 0, Folder(out), f".{options.format or 'png'}"
    for entry in entries:
        try:
            with folder.claim(safe_stem(entry.name), [ending]) as stem:
                _draw(entry, out / f"{stem}{ending}", options)
        except InputError as error:
            status = 1
            complain(error)
    return status


def _draw(entry: Entry, path: Path, options: Namespace) -> None:
    system = entry.system()
    with blaming(entry.place), progress_bar(path) as progress:
        system = adjusted(system, options, options.zoom, options.at)
        write(system, path, options.size, options.samples, progress)
    print(printable(str(path)), flush=True)


def _list(options: Namespace) -> None:
    if not options.source:
        for name, system in named_systems(options.family):
            print(f"{system.family:<11}{name}")
        return
    for entry in given_entries(options):
        if isinstance(entry.content, InputError):
            complain(entry.content)
        else:
            print(printable(entry.name))
