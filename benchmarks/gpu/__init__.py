"""The checks and benchmarks that matter on a GPU. None needs TensorFlow or a network. docs/speed.md describes them."""

import importlib
import sys
from typing import NamedTuple


class Finding(NamedTuple):
    work: str
    result: str
    # None for a figure that is only reported.
    passes: bool | None = None


def at_most(work: str, value: float, limit: float) -> Finding:
    """A NaN does not pass."""
    return Finding(work, f"{value:.2g} (at most {limit:g})", bool(value <= limit))


def show(finding: Finding) -> None:
    verdict = "" if finding.passes is None else "yes" if finding.passes else "**no**"
    print(f"| {finding.work} | {finding.result} | {verdict} |", flush=True)


def run_part(part: str, small: bool) -> None:
    """The whole of a process, whose exit status says whether every check passed."""
    # What follows an underscore is an argument of the part's module.
    name, *arguments = part.split("_")
    findings = []
    for finding in importlib.import_module(f"benchmarks.gpu.{name}").findings(small, *arguments):
        show(finding)
        findings.append(finding)
    sys.exit(any(finding.passes is not None and not finding.passes for finding in findings))
