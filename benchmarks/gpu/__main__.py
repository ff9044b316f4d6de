"""Runs every check and benchmark that matters on a GPU, and prints one table. It fails if any check does.

python -m benchmarks.gpu [PART ...] [--small]
"""

import argparse
import multiprocessing
import sys
import time

from benchmarks.gpu import Measurement, run_part, show

PARTS = ("renderer", "paper_float32", "paper_bfloat16", "step", "inference")
_MOST_SECONDS = 570


def _passes(part: str, small: bool, deadline: float) -> bool:
    """A process of its own gives each part its own peak of memory, and lets the others outlive a crash."""
    started = time.monotonic()
    process = multiprocessing.get_context("spawn").Process(target=run_part, args=(part, small), daemon=True)
    process.start()
    process.join(max(deadline - started, 0))
    result = "out of time" if process.is_alive() else f"{time.monotonic() - started:.0f} s"
    process.kill()
    process.join()
    show(Measurement(f"**All of `{part}`**", result, process.exitcode == 0))
    return process.exitcode == 0


def main() -> None:
    deadline = time.monotonic() + _MOST_SECONDS
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--small", action="store_true", help="a small model in place of the paper's, for a CPU")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}, not {min(unknown)}")
    print("| Work | Result | Passes |\n|---|---|---|", flush=True)
    if not _passes("device", options.small, deadline):
        sys.exit("error: JAX found no GPU. On a CPU, add --small")
    if failed := [part for part in options.parts or PARTS if not _passes(part, options.small, deadline)]:
        sys.exit(f"error: failed in {', '.join(failed)}")


if __name__ == "__main__":
    main()
