"""Times the renderers beside the paper's routes in one run, and compares their pictures with a folder's.

python -m benchmarks.rendering FOLDER

FOLDER holds pictures in the paper's look and a truth.json that lists each `picture` with its `system`.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import reference
from ifs_jax.evaluation.metrics import ssim
from ifs_jax.pictures import read_picture
from ifs_jax.systems import Julia, LSystem, render_batch


def rate(draw: Callable[[], Iterable], repeats: int) -> float:
    started = time.perf_counter()
    return sum(1 for _ in range(repeats) for _ in draw()) / (time.perf_counter() - started)


def print_rates(name: str, ours: float, theirs: float) -> None:
    print(f"{name}: {ours:.0f} pictures/s, baseline {theirs:.2f}/s, ratio {ours / theirs:.0f}")


def julias(systems: list[Julia], pictures: list[Image.Image]) -> None:
    pairs = zip(render_batch(systems, 512), pictures, strict=True)
    equal = [(np.asarray(ours) == np.asarray(theirs)).all(-1).mean() for ours, theirs in pairs]
    print(f"Julia pixels equal: mean {np.mean(equal):.5%}, least {min(equal):.5%}")
    baseline = rate(lambda: (reference.escape(reference.paper_plane(s.zoom), s.c, s.iterations) for s in systems), 1)
    print_rates("Julia, 512 px, beside NumPy", rate(lambda: render_batch(systems, 512), 10), baseline)


def lsystems(systems: list[LSystem], pictures: list[Image.Image]) -> None:
    pairs = [(np.asarray(a), np.asarray(b)) for a, b in zip(render_batch(systems, 256), pictures, strict=True)]
    least = min(np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] for ours, theirs in pairs)
    print(f"L-system SSIM: mean {np.mean([ssim(*pair) for pair in pairs]):.4f}; least correlation {least:.4f}")
    baseline = rate(lambda: map(reference.paper_lsystem_picture, systems), 1)
    print_rates("L-system, 256 px, beside matplotlib", rate(lambda: render_batch(systems, 256), 10), baseline)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    cases = json.loads((folder / "truth.json").read_text())
    for family, kind, measure in (("julia", Julia, julias), ("lsystem", LSystem, lsystems)):
        if chosen := [case for case in cases if case["system"]["family"] == family]:
            fields = [{k: v for k, v in case["system"].items() if k in kind.__annotations__} for case in chosen]
            measure([kind(**each) for each in fields], [read_picture(folder / case["picture"]) for case in chosen])  # type: ignore[misc]


if __name__ == "__main__":
    main()
