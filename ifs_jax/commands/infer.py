"""`ifs-jax infer`."""

import json
import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from ifs_jax.backend import log_backend
from ifs_jax.commands.saving import COMPARISON_ENDING, Results
from ifs_jax.errors import InputError, complain, printable
from ifs_jax.formats.files import blaming
from ifs_jax.inference.answer import Answer, Interrupted
from ifs_jax.inference.edges import edge_picture, family_for_edges
from ifs_jax.inference.solver import Solver
from ifs_jax.pictures import picture_files, read_picture
from ifs_jax.reports.text import describe


def run(options: Namespace) -> int:
    results = Results(options.out) if options.out else None
    family = family_for_edges(options.family) if options.edges else options.family
    solver = Solver.from_files(
        options.checkpoint, options.effort, family, options.library, options.catalogue, options.maps
    )
    log_backend()
    status = 0
    try:
        for path in list(_inputs(options.pictures)):
            try:
                picture, answer = _answered(path, solver, options)
            except InputError as error:
                status = 1
                complain(error)
                if options.json:
                    print(json.dumps({"picture": str(path), "error": str(error)}), flush=True)
                if results:
                    results.add_error(path, error)
                continue
            fields = {"picture": str(path)} | answer.to_dict()
            print(json.dumps(fields) if options.json else f"{printable(str(path))}: {describe(answer)}", flush=True)
            if results:
                results.add(path, picture, answer)
            if answer.interrupted:
                raise KeyboardInterrupt
    finally:
        if results:
            results.write_page()
    return status


def _answered(path: Path, solver: Solver, options: Namespace) -> tuple[Image.Image, Answer]:
    if os.path.isdir(path):
        raise InputError(f"{path} holds no pictures")
    picture = edge_picture(read_picture(path)) if options.edges else read_picture(path)
    try:
        with blaming(path):
            return picture, solver.solve(picture, options.crop)
    except Interrupted as interruption:
        return picture, interruption.answer


def _inputs(paths: list[Path]) -> Iterator[Path]:
    """Folders give their pictures, less the comparisons of earlier runs; a folder with none gives itself."""
    for path in paths:
        files = picture_files(path) if os.path.isdir(path) else []
        yield from [file for file in files if not file.name.endswith(COMPARISON_ENDING)] or [path]
