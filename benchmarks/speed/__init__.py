"""Every interface timed beside its baseline. docs/speed.md gives the method and the figures."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]


class Row(NamedTuple):
    work: str
    ours: str
    baseline: str = ""
    target: str = ""
    is_met: bool | None = None


class Finished(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def duration(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s"


def ratio_row(work: str, ours: float, baseline: float, target: float) -> Row:
    ratio = f"{baseline / ours:.{int(baseline < 100 * ours)}f}\N{MULTIPLICATION SIGN}"
    return Row(
        work, f"{duration(ours)}, {ratio}", duration(baseline), f"{target}{ratio[-1]}", baseline >= target * ours
    )


def limit_row(work: str, seconds: float, limit: float, remark: str = "") -> Row:
    return Row(work, duration(seconds) + remark, "", duration(limit), seconds <= limit)


def process(command: Sequence[str | Path], environment: Mapping[str, str] | None = None) -> Finished:
    """Runs it to its end from the project's root."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        started = time.perf_counter()
        child = subprocess.Popen(
            command, cwd=ROOT, env={**os.environ, **(environment or {})}, stdout=output, stderr=log
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - started, status
        output.seek(0)
        log.seek(0)
        if status:
            raise RuntimeError(f"{command} failed:\n{log.read()[-2000:]}")
        return Finished(seconds, 1024 * usage.ru_maxrss, output.read())
