"""Compares the renderers' pictures with a folder's.

python -m benchmarks.rendering FOLDER

FOLDER holds pictures in the paper's look and a truth.json that lists each `picture` with its `system`.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from PIL import Image

from ifs_jax.evaluation.metrics import ssim
from ifs_jax.families.escape_time.system import Julia
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.pictures.files import read_picture
from ifs_jax.systems import render_batch


def julias(systems: list[Julia], pictures: list[Image.Image]) -> None:
    pairs = zip(render_batch(systems, 512), pictures, strict=True)
    equal = [(np.asarray(ours) == np.asarray(theirs)).all(-1).mean() for ours, theirs in pairs]
    print(f"Julia pixels equal: mean {np.mean(equal):.5%}, least {min(equal):.5%}")


def lsystems(systems: list[LSystem], pictures: list[Image.Image]) -> None:
    pairs = [(np.asarray(a), np.asarray(b)) for a, b in zip(render_batch(systems, 256), pictures, strict=True)]
    least = min(np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] for ours, theirs in pairs)
    print(f"L-system SSIM: mean {np.mean([ssim(*pair) for pair in pairs]):.4f}; least correlation {least:.4f}")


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
