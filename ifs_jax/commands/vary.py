"""`ifs-jax vary`."""

from argparse import Namespace
from pathlib import Path

from ifs_jax.commands.choosing import adjusted, given_entries
from ifs_jax.errors import InputError, printable
from ifs_jax.file_names import numbered, safe_stem
from ifs_jax.formats.files import blaming, replacing
from ifs_jax.formats.writing import write
from ifs_jax.sources import chosen
from ifs_jax.variations.animation import check_size, film, write_film
from ifs_jax.variations.nearby import nearby
from ifs_jax.variations.sheet import contact_sheet

_LARGEST_CELL = 512
_USUAL_ANIMATIONS = {"julia": "sweep", "mandelbrot": "zoom", "lsystem": "growth", "affine": "sweep"}


def run(options: Namespace) -> int:
    entry, folder = chosen(given_entries(options), None, options.source), Path(options.out)
    system = entry.system()
    check_size(options.size)
    with blaming(entry.place):
        system = adjusted(system, options)
        implied = ["zoom"] * (options.zoom is not None or bool(options.at)) + ["sweep"] * (options.sweep is not None)
        kinds = dict.fromkeys([*options.animate, *implied] or [_USUAL_ANIMATIONS[system.family]])
        films = {
            kind: film(system, kind, options.frames, options.zoom, options.at, options.sweep)
            for kind in kinds
            if kind != "none"
        }
        if not (variations := nearby(system, options.count, options.amount, options.seed)):
            raise InputError("no small change gives a different picture")
    with blaming(folder):
        folder.mkdir(parents=True, exist_ok=True)
        # An earlier run's files may be someone's favourites.
        present = {file.name.casefold().rsplit(".", 2)[0] for file in folder.glob("*.*.*")}
    stem = numbered(safe_stem(entry.name), lambda name: name.casefold() in present)

    def path_for(ending: str) -> Path:
        print(printable(str(path := folder / f"{stem}.{ending}")), flush=True)
        return path

    cells = [(system, "original")]
    for number, (other, label) in enumerate(variations, 1):
        write(other, path_for(f"{number:02}.json"))
        cells.append((other, f"{number:02}: {label}"))
    sheet = contact_sheet(cells, min(options.size, _LARGEST_CELL))
    with replacing(path_for("sheet.png")) as file:
        sheet.save(file, "PNG")
    for kind, frames in films.items():
        write_film(frames, path_for(f"{kind}.{options.format}"), options.size)
    return 0
