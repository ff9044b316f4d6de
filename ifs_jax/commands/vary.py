"""`ifs-jax vary`."""

from argparse import Namespace
from pathlib import Path

from ifs_jax.commands.choosing import adjusted, given_entries
from ifs_jax.errors import InputError, printable
from ifs_jax.families import family_named
from ifs_jax.file_names import Folder, safe_stem
from ifs_jax.formats.files import blaming, replacing
from ifs_jax.formats.writing import write
from ifs_jax.progress import progress_bar
from ifs_jax.sources import chosen
from ifs_jax.variations.animation import film
from ifs_jax.variations.film_files import check_film, check_size, write_film
from ifs_jax.variations.nearby import nearby
from ifs_jax.variations.sheet import contact_sheet

_LARGEST_CELL = 512
_SHEET = ".sheet.png"


def run(options: Namespace) -> int:
    entry, folder = chosen(given_entries(options), None, options.source), Path(options.out)
    system = entry.system()
    check_size(options.size)
    with blaming(entry.place):
        system = adjusted(system, options)
        implied = ["zoom"] * (options.zoom is not None or bool(options.at)) + ["sweep"] * (options.sweep is not None)
        kinds = dict.fromkeys([*options.animate, *implied] or [family_named(system.family).usual_animation])
        films = {
            kind: film(system, kind, options.frames, options.zoom, options.at, options.sweep)
            for kind in kinds
            if kind != "none"
        }
        for planned in films.values():
            check_film(planned, f".{options.format}", options.size)
        with progress_bar("variations") as progress:
            variations = nearby(system, options.count, options.amount, options.seed, progress)
        if not variations:
            raise InputError("no small change gives a different picture")
    systems = {f".{number:02}.json": other for number, (other, _) in enumerate(variations, 1)}
    animations = {f".{kind}.{options.format}": planned for kind, planned in films.items()}
    cells = [(system, "original"), *((other, f"{n:02}: {label}") for n, (other, label) in enumerate(variations, 1))]
    with Folder(folder).claim(safe_stem(entry.name), [_SHEET, *systems, *animations]) as stem:

        def path_for(ending: str) -> Path:
            print(printable(str(path := folder / f"{stem}{ending}")), flush=True)
            return path

        for ending, other in systems.items():
            write(other, path_for(ending))
        with progress_bar(path := path_for(_SHEET)) as progress:
            sheet = contact_sheet(cells, min(options.size, _LARGEST_CELL), progress)
        with replacing(path) as file:
            sheet.save(file, "PNG")
        for ending, planned in animations.items():
            with progress_bar(path := path_for(ending)) as progress:
                write_film(planned, path, options.size, progress)
    return 0
