"""Building the paper's shards through `launch.py`, and the memory that ten times the data takes."""

import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator

from benchmarks.speed import Finished, Row, limit_row, process


def _launch(config: str, *flags: str) -> Finished:
    with tempfile.TemporaryDirectory() as workdir:
        return process([sys.executable, "launch.py", f"--config=configs/{config}.py", f"--workdir={workdir}", *flags])


def rows(options: Namespace) -> Iterator[Row]:
    built = _launch("semi", "--mode=data", f"--config.data.seed={options.seed}")
    yield limit_row("Building the paper's 32,325 pictures as shards", built.seconds, 120)._replace(baseline="about 6 h")
    peaks = []
    for count in (5000, 50_000):
        sizes = {"data.julia_count": count, "model.paradigm": "l2", "model.affine_shares": 0, "train.epochs": 1}
        flags = [f"--config.{key}={value}" for key, value in (sizes | {"eval.refined_pictures": 0}).items()]
        peaks.append(_launch("smoke", *flags).peak_bytes / 1e9)
    work = "Memory to build and train on 50,000 pictures, beside 5,000"
    yield Row(work, f"{peaks[1]:.2f} GB", f"{peaks[0]:.2f} GB", "within 5%", peaks[1] < 1.05 * peaks[0])
