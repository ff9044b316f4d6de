"""`ifs-jax infer` on a folder of 100 pictures and on one of 1,000."""

import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import Row, duration, process
from benchmarks.speed.commands import COMMAND

_DRAW = """
import sys, numpy
from benchmarks.speed.pictures import paper_julia
rng = numpy.random.default_rng(int(sys.argv[2]))
for index in range(100):
    paper_julia(rng, 128)[1].save(f"{sys.argv[1]}/{index}.png")
"""


def rows(options: Namespace) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        # Drawn elsewhere, since this process's memory would count towards its children's peaks.
        process([sys.executable, "-c", _DRAW, folder, str(options.seed)])
        command = [str(COMMAND), "infer", "--json", "--effort=none"]
        process([*command, Path(folder) / "0.png"])
        few, many = (process([*command, *[folder] * times]) for times in (1, 10))
    ours, baseline = (f"{duration(run.seconds)} in {run.peak_bytes / 1e9:.2f} GB" for run in (many, few))
    is_met = many.seconds <= 10 * few.seconds and many.peak_bytes < 1.05 * few.peak_bytes
    yield Row("`ifs-jax infer --effort=none`, 1,000 pictures beside 100", ours, baseline, "in proportion, flat", is_met)
