"""What each subcommand of `ifs-jax` does. Both return the exit status."""

import itertools
import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from ifs_jax import api, report
from ifs_jax.backend import log_backend
from ifs_jax.errors import InputError
from ifs_jax.formats.json_files import blaming
from ifs_jax.formats.system_files import write_system
from ifs_jax.inference.answer import Answer, Interrupted
from ifs_jax.pictures import picture_files, read_picture

_COMPARISON_ENDING = ".comparison.png"


def infer(options: Namespace) -> int:
    from ifs_jax.inference.edges import edge_picture, family_for_edges
    from ifs_jax.inference.solver import Solver

    if options.out:
        with blaming(options.out):
            options.out.mkdir(parents=True, exist_ok=True)
    family = family_for_edges(options.family) if options.edges else options.family
    solver = Solver.from_files(
        options.checkpoint, options.effort, family, options.library, options.catalogue, options.maps
    )
    log_backend()
    status = 0
    for path in list(_inputs(options.pictures)):
        try:
            if path.is_dir():
                raise InputError(f"{path} holds no pictures")
            picture = edge_picture(read_picture(path)) if options.edges else read_picture(path)
            with blaming(path):
                answer = solver.solve(picture, options.crop)
        except Interrupted as interruption:
            answer = interruption.answer
        except InputError as error:
            status = 1
            print(f"error: {report.printable(str(error))}", file=sys.stderr)
            if options.json:
                print(json.dumps({"picture": str(path), "error": str(error)}), flush=True)
            continue
        text = (
            json.dumps({"picture": str(path)} | answer.to_dict())
            if options.json
            else f"{report.printable(str(path))}: {report.describe(answer)}"
        )
        print(text, flush=True)
        if options.out:
            _save(answer, picture, options.out, path.stem)
        if answer.interrupted:
            raise KeyboardInterrupt
    return status


def _inputs(paths: list[Path]) -> Iterator[Path]:
    """Folders give their pictures, less the comparisons of earlier runs; a folder with none gives itself."""
    for path in paths:
        files = picture_files(path) if path.is_dir() else []
        yield from [file for file in files if not file.name.endswith(_COMPARISON_ENDING)] or [path]


def _save(answer: Answer, picture: Image.Image, folder: Path, stem: str) -> None:
    """Never overwrites: a name that is taken gets a number."""
    if answer.system is None:
        return
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    pairs = ((folder / f"{name}.json", folder / f"{name}{_COMPARISON_ENDING}") for name in names)
    system_file, comparison_file = next(pair for pair in pairs if not any(file.exists() for file in pair))
    with blaming(folder):
        write_system(answer.system, system_file)
        report.comparison(picture.crop(answer.region), answer.system).save(comparison_file)


def render(options: Namespace) -> int:
    out = options.out
    if out.is_dir() or not out.suffix:
        out /= f"{options.file.stem}.png"
    if Image.registered_extensions().get(out.suffix.lower()) not in Image.SAVE:
        raise InputError(f"{out}: pictures cannot be saved as {out.suffix}; try .png")
    picture = api.render(options.file, options.size, iterations=options.iterations)
    with blaming(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        picture.save(out)
    print(out)
    return 0
