"""`ifs-jax infer`."""

import collections
import json
import logging
import os
from argparse import Namespace
from pathlib import Path

from PIL import Image

from ifs_jax.backend import log_backend
from ifs_jax.commands.saving import COMPARISON_ENDING, Results
from ifs_jax.errors import InputError, cause_of, complain, printable
from ifs_jax.formats.files import blaming, contents_of
from ifs_jax.inference.answer import Answer, Interrupted
from ifs_jax.inference.solver import Solver
from ifs_jax.options import chosen_family
from ifs_jax.pictures.edges import edge_picture
from ifs_jax.pictures.files import picture_files, read_picture
from ifs_jax.reports.text import describe
from ifs_jax.reports.watching import search_bar

_MOST_NAMED = 10
_log = logging.getLogger(__name__)


def run(options: Namespace) -> int:
    results = Results(options.out) if options.out else None
    family = chosen_family(options.family, options.maps, options.edges)
    solver = Solver.from_files(
        options.checkpoint, options.effort, family, options.library, options.catalogue, options.maps, options.formula
    )
    log_backend()
    status = 0
    try:
        for path in [file for given in options.pictures for file in _inputs(given)]:
            try:
                picture, answer = _answered(path, solver, options)
            except Exception as fault:
                status, error = 1, _reported(fault, path)
                if options.json:
                    print(json.dumps({"picture": str(path), "error": str(error)}), flush=True)
                if results:
                    results.add_error(path, error)
                continue
            fields = {"picture": str(path)} | answer.to_dict()
            print(json.dumps(fields) if options.json else f"{printable(str(path))}: {describe(answer)}", flush=True)
            if results:
                try:
                    results.add(path, picture, answer)
                except Exception as fault:
                    status = 1
                    results.add_error(path, _reported(fault, path))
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
        with blaming(path), search_bar(options.effort) as watch:
            return picture, solver.solve(picture, options.crop, watch)
    except Interrupted as interruption:
        return picture, interruption.answer


def _reported(fault: Exception, path: Path) -> InputError:
    """Even a fault of ours costs only this picture's answer."""
    if not isinstance(fault, InputError):
        fault = InputError(f"{path}: ifs-jax failed on this picture ({type(fault).__name__}: {cause_of(fault)})")
    complain(fault)
    return fault


def _inputs(path: Path) -> list[Path]:
    """A folder gives its pictures, less the comparisons of earlier runs. Anything else gives itself."""
    if not os.path.isdir(path):
        return [path]
    pictures = [file for file in picture_files(path) if not file.name.endswith(COMPARISON_ENDING)]
    if others := sorted(set(contents_of(path)) - set(pictures)):
        names = [str(other.relative_to(path)) for other in others[:_MOST_NAMED]]
        rest = collections.Counter(other.suffix.lower() or "other" for other in others[_MOST_NAMED:])
        names += [f"{count} more {ending}" for ending, count in rest.most_common()]
        _log.warning("%s", printable(f"{path}: passed over {', '.join(names)}"))
    return pictures or [path]
