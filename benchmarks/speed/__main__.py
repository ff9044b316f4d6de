"""Times each interface beside its baseline, and prints one table.

python -m benchmarks.speed [PART ...] [--seed=N] [--torch-python=PYTHON]

Each part runs in a process of its own, on JAX's default backend. Those that need TensorFlow or PyTorch are left out
where that is missing.
"""

import argparse
import importlib
import importlib.util
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

from benchmarks.speed import Row

PARTS = ("renderers", "formulas", "shards", "step", "pipeline", "inference", "commands", "scaling")
_NEED_TENSORFLOW = ("shards", "pipeline")


def _measured(part: str, options: argparse.Namespace) -> None:
    for work, ours, baseline, target, is_met in importlib.import_module(f"benchmarks.speed.{part}").rows(options):
        _print(Row(work, ours, baseline, target), "" if is_met is None else "yes" if is_met else "**no**")


def _print(row: Row, verdict: str) -> None:
    print("|", " | ".join([*map(str, row[:-1]), verdict]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--seed", type=int, default=2031)
    parser.add_argument("--torch-python", default=sys.executable, help="an interpreter that has PyTorch")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}, not {min(unknown)}")
    _print(Row("Work", "Ours", "Baseline", "Target"), "Met")
    print("|---" * 5 + "|", flush=True)
    for part in options.parts or PARTS:
        if part in _NEED_TENSORFLOW and not importlib.util.find_spec("tensorflow"):
            print(f"{part} is left out, since TensorFlow is missing", file=sys.stderr)
            continue
        # One that imported JAX here would hold a GPU's memory, and count towards its children's peaks.
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            pool.submit(_measured, part, options).result()


if __name__ == "__main__":
    main()
