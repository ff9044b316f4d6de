"""The paper's train step beside plain PyTorch. Each side runs in a process of its own, for the sake of its memory."""

import subprocess
import sys
from argparse import Namespace
from collections.abc import Iterator

from benchmarks.speed import Finished, Row, process, ratio_row

STEPS = 4


def _seconds_and_gigabytes(run: Finished) -> tuple[float, float]:
    """On a GPU, the memory is the device's."""
    seconds, device_bytes = map(float, run.output.split())
    return seconds, (device_bytes or run.peak_bytes) / 1e9


def rows(options: Namespace) -> Iterator[Row]:
    has_torch = not subprocess.run([options.torch_python, "-c", "import torch"], capture_output=True).returncode
    for size in (2, 8):
        work = f"The paper's train step, {size} pictures from each source"
        ours = _seconds_and_gigabytes(process([sys.executable, "-m", "benchmarks.speed.step_in_jax", str(size)]))
        if not has_torch:
            yield Row(work, f"{ours[0]:.3g} s in {ours[1]:.1f} GB")
            continue
        theirs = _seconds_and_gigabytes(
            process([options.torch_python, "-m", "benchmarks.speed.step_in_torch", str(size)])
        )
        yield ratio_row(work, ours[0], theirs[0], 2)
        yield Row("... its peak memory", f"{ours[1]:.1f} GB", f"{theirs[1]:.1f} GB", "no more", ours[1] <= theirs[1])
