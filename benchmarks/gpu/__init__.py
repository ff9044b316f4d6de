"""The checks and benchmarks that matter on a GPU. None needs TensorFlow or a network. docs/speed.md describes them."""

import importlib
import sys
from typing import NamedTuple


class Measurement(NamedTuple):
    work: str
    result: str
    # None for a figure that is only reported.
    passes: bool | None = None


def at_most(work: str, value: float, limit: float) -> Measurement:
    """A NaN does not pass."""
    return Measurement(work, f"{value:.2g} (at most {limit:g})", bool(value <= limit))


def show(measurement: Measurement) -> None:
    verdict = "" if measurement.passes is None else "yes" if measurement.passes else "**no**"
    print(f"| {measurement.work} | {measurement.result} | {verdict} |", flush=True)


def run_part(part: str, small: bool) -> None:
    """The whole of a process, whose exit status says whether every check passed."""
    # What follows an underscore is an argument of the part's module.
    name, *arguments = part.split("_")
    measurements = []
    for measurement in importlib.import_module(f"benchmarks.gpu.{name}").measurements(small, *arguments):
        show(measurement)
        measurements.append(measurement)
    sys.exit(any(measurement.passes is not None and not measurement.passes for measurement in measurements))
