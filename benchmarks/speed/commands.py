"""`ifs-jax` as a whole process."""

import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import Row, duration, limit_row, process

COMMAND = Path(sys.executable).with_name("ifs-jax")


def rows(_: Namespace) -> Iterator[Row]:
    yield limit_row("`ifs-jax --help`", min(process([COMMAND, "--help"]).seconds for _ in range(3)), 0.5)
    for name in ("julia.png", "plant.png", "fern.png"):
        with tempfile.TemporaryDirectory() as folder:
            caches = {"IFS_JAX_CACHE": folder, "NUMBA_CACHE_DIR": f"{folder}/numba"}
            first, *later = (process([COMMAND, "infer", f"examples/{name}"], caches).seconds for _ in range(3))
        yield limit_row(f"`ifs-jax infer examples/{name}`, with no caches", first, 30)
        yield limit_row("... once they exist", min(later), 5)
    with tempfile.TemporaryDirectory() as folder:
        seconds = min(process([COMMAND, "render", "Koch snowflake", f"--out={folder}"]).seconds for _ in range(2))
    yield Row('`ifs-jax render "Koch snowflake"`', duration(seconds))
