"""How often `infer` is right, and how far its verdict can be trusted, on varied pictures with known answers.

python -m benchmarks.calibration SEED RESULTS.jsonl [--kinds KIND ... | --count KIND=N ...]
    [--method=both|network|search] [--effort=normal|deep] [--family=FAMILY] [--no-catalogue]

Each core answers one picture at a time. A run that is stopped goes on from RESULTS.jsonl.
"""

import argparse
import dataclasses
import functools
import json
import multiprocessing
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from tabulate import tabulate
from tqdm import tqdm

from benchmarks.judging import apart, is_right
from benchmarks.varied_pictures.kinds import KINDS, draw_case
from ifs_jax.backend import set_up_program
from ifs_jax.families.escape_time.search import view
from ifs_jax.inference.solver import Solver
from ifs_jax.models.loading import load_network

Row = dict[str, Any]
# 700 ordinary pictures, and 300 near misses.
COUNTS = {"julia": 230, "mandelbrot": 50, "classic": 190, "affine": 70, "affine-classic": 45}
COUNTS |= {"other-formula": 25, "foreign": 25, "distractor": 50, "silhouette": 15}
COUNTS |= {"near-miss": 60, "affine-near-miss": 50, "small-copy": 40, "cusp": 50, "bent": 40, "cut": 40}
COUNTS |= {"solid-pieces": 20}
METHODS = ("both", "network", "search")
# What the summary groups by: facts of the truth that have a few values, and ones that hold or not.
_TRAITS = ("look", "framing", "sort", "change")
_FLAGS = {"dressed": "in a figure", "jpeg": "as JPEG"}


@dataclasses.dataclass(frozen=True)
class Task:
    """Every field is in the task's row of results, which is how a run knows what is done."""

    kind: str
    seed: int
    index: int
    method: str = "both"
    effort: str = "normal"
    family: str | None = None
    catalogue: bool = True

    @classmethod
    def of(cls, row: Row) -> "Task":
        return cls(**{field.name: row[field.name] for field in dataclasses.fields(cls) if field.name in row})


@functools.cache
def _solver(method: str, effort: str, family: str | None, catalogue: bool) -> Solver:
    set_up_program()
    network = None if method == "search" else load_network()
    solver = Solver(network, "none" if method == "network" else effort, family, catalogue=catalogue)
    # So that compiling is not timed.
    for kind in ("affine",) if family == "affine" else ("julia", "classic"):
        solver.solve(draw_case(kind, 0, 0)[1])
    return solver


def _answer(task: Task) -> Row:
    solver = _solver(task.method, task.effort, task.family, task.catalogue)
    (truth, picture), redrawings = draw_case(task.kind, task.seed, task.index), []

    # Every escape-time candidate that is compared with the picture passes through here.
    def counting(vectors: view.Vectors, *others: Any, to_rows: Any = view.to_rows) -> Any:
        redrawings.append(len(vectors))
        return to_rows(vectors, *others)

    started = time.process_time()
    with mock.patch.object(view, "to_rows", counting):
        answer = solver.solve(picture).to_dict()
    effort = {"seconds": time.process_time() - started, "redrawings": sum(redrawings)}
    right = bool(is_right(answer["system"], truth))
    # A right system that was withheld is the worst kind of `none`.
    withheld = answer["verdict"] == "none" and any(is_right(each["system"], truth) for each in answer["runners_up"][:1])
    return vars(task) | {"truth": truth, "right": right, "withheld": bool(withheld)} | answer | effort


def _take_a_core(cores: Any) -> None:
    os.sched_setaffinity(0, {cores.get()})


def _answers(tasks: Sequence[Task]) -> Iterator[Row]:
    context, available = multiprocessing.get_context("spawn"), os.sched_getaffinity(0)
    cores = context.Queue()
    for core in available:
        cores.put(core)
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    with context.Pool(len(available), _take_a_core, (cores,)) as pool:
        yield from tqdm(pool.imap_unordered(_answer, tasks), total=len(tasks), unit=" pictures", mininterval=10)


def _line(label: str, rows: Sequence[Row]) -> list[Any]:
    right, claimed = (
        np.array(flags) for flags in zip(*((r["right"], r["verdict"] == "match") for r in rows), strict=True)
    )
    seconds, redrawings = ([row[key] for row in rows] for key in ("seconds", "redrawings"))
    counts = len(rows), right.sum(), (right & claimed).sum(), (claimed & ~right).sum()
    nones = sum(row["verdict"] == "none" for row in rows), sum(row["withheld"] for row in rows)
    return [
        label,
        *counts,
        *nones,
        np.median(seconds),
        np.mean(seconds),
        max(seconds),
        np.median(redrawings),
        np.mean(redrawings),
    ]


def summary(rows: Sequence[Row]) -> str:
    groups: dict[str, list[Row]] = {"all": list(rows)}
    for row in rows:
        truth = row["truth"]
        traits = [truth[key] for key in _TRAITS if key in truth]
        for trait in ("", *traits, *(words for key, words in _FLAGS.items() if truth.get(key))):
            groups.setdefault(f"{row['kind']} {trait}", []).append(row)
    headers = ["Pictures", "Count", "Right", "Right, match", "Wrong, match", "None", "Right, none"]
    lines = [_line(label, groups[label]) for label in sorted(groups)]
    table = tabulate(
        lines,
        [*headers, "Median s", "Mean s", "Longest s", "Median redrawings", "Mean redrawings"],
        "github",
        floatfmt=".1f",
    )
    settled = [row for row in rows if "c" in row["truth"] and (row["system"] or {}).get("c_error")]
    if not settled:
        return table
    errors = np.array([apart(row["system"]["c"], row["truth"]["c"], row["truth"].get("formula")) for row in settled])
    bounds = np.array([row["system"]["c_error"] for row in settled])
    return (
        f"{table}\n\nc is within c_error in {(errors <= bounds).sum()} of {len(settled)} answers. "
        f"Median error {np.median(errors):.1e}, median c_error {np.median(bounds):.1e}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("results", type=Path)
    parser.add_argument("--method", choices=METHODS, default="both")
    parser.add_argument("--effort", choices=("normal", "deep"), default="normal")
    parser.add_argument("--family", help="tell the solver the family")
    parser.add_argument("--no-catalogue", dest="catalogue", action="store_false")
    amounts = parser.add_mutually_exclusive_group()
    amounts.add_argument("--kinds", nargs="+", choices=KINDS, default=COUNTS, help=f"with these counts: {COUNTS}")
    amounts.add_argument("--count", nargs="+", default=[], metavar="KIND=N")
    options = parser.parse_args()
    counts = {kind: int(count) for kind, count in (text.split("=") for text in options.count)}
    counts = counts or {kind: COUNTS[kind] for kind in options.kinds}
    wanted = [
        Task.of(vars(options) | {"kind": kind, "index": index}) for kind in counts for index in range(counts[kind])
    ]
    # Kinds are mixed, so that a part of a run is a fair sample.
    wanted.sort(key=lambda task: task.index / counts[task.kind])
    with options.results.open("a+") as file:
        file.seek(0)
        done = {Task.of(row): row for row in map(json.loads, file)}
        for row in _answers([task for task in wanted if task not in done]):
            print(json.dumps(row), file=file, flush=True)
            done[Task.of(row)] = row
    print(summary([done[task] for task in wanted]))


if __name__ == "__main__":
    main()
