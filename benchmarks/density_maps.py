"""The test of Yamaguti, "Amortized Set Prediction for Inverse IFS Reconstruction from Density Maps" (2026).

python -m benchmarks.density_maps COUNT SEED [--effort=none|normal|deep] [--any-number] [--out=FOLDER]

Four random maps give a blurred 128 x 128 density map, and the answer is scored by the Chamfer distance between its
points and the true ones.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage, stats
from tabulate import tabulate
from tqdm import trange

import ifs_jax
from benchmarks.reference_attractors import Maps, as_xy, chaos_points, rotation, with_fixed_points
from benchmarks.varied_pictures import write_cases
from ifs_jax.evaluation.metrics import chamfer_distance
from ifs_jax.families.affine.attractor import as_matrices, as_rows, seen_through
from ifs_jax.families.affine.system import Affine
from ifs_jax.inference.answer import Answer

MAPS, SIDE, REACH = 4, 128, 1.5
_DRAWN_POINTS, _COMPARED_POINTS, _BLUR = 16_384, 2048, 2
# The least spread of a system that has not collapsed to a point: a pixel.
_LEAST_SPREAD = 2 * REACH / SIDE
# What an answer without maps is scored as: the point in the middle.
_NO_ANSWER = np.array([[0.0, 0, 0, 0, 0, 0, 1]])


def density_case(seed: int, index: int) -> tuple[Image.Image, Maps]:
    """An 8-bit grey picture of [-1.5, 1.5]², with y up and white at its densest, and the true maps."""
    rng = np.random.default_rng([seed, index])
    while True:
        turns, lengths = rng.uniform(0, 2 * np.pi, (MAPS, 2)), rng.uniform(0.2, 0.7, (MAPS, 2))
        linear = [rotation(u) @ np.diag(pair) @ rotation(v) for (u, v), pair in zip(turns, lengths, strict=True)]
        maps = with_fixed_points(np.array(linear), rng.uniform(-0.75, 0.75, (MAPS, 2)))
        if (points := chaos_points(maps, _DRAWN_POINTS, rng)[0]).std() >= _LEAST_SPREAD:
            break
    hits = np.histogram2d(-points.imag, points.real, SIDE, [[-REACH, REACH]] * 2)[0]
    density = ndimage.gaussian_filter(hits, _BLUR, mode="constant")
    return Image.fromarray((255 * density / density.max()).round().astype(np.uint8)), maps


def plane_maps(answer: Answer) -> Maps:
    """The answer's maps in the plane of the true ones."""
    if not isinstance(answer.system, Affine):
        return _NO_ANSWER
    left, top, right, bottom = np.array(answer.region) * 2 * REACH / SIDE - REACH
    half = max(right - left, bottom - top) / 2
    view = np.array([[half, 0, (left + right) / 2], [0, half, -(top + bottom) / 2], [0, 0, 1]])
    return as_rows(seen_through(view, as_matrices(answer.system.framed_maps())), answer.system.probabilities)


def chamfer(maps: Maps, truth: Maps, rng: np.random.Generator) -> float:
    """Each side is sampled afresh by its own probabilities, so that `chamfer(truth, truth, rng)` is the floor."""
    ours, theirs = (as_xy(chaos_points(side, _COMPARED_POINTS, rng)[0]) for side in (maps, truth))
    return chamfer_distance(ours, theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("seed", type=int)
    parser.add_argument("--effort", choices=("none", "normal", "deep"), default="normal")
    parser.add_argument("--any-number", action="store_true", help="do not tell the search that there are four maps")
    parser.add_argument("--out", type=Path, help="also write the pictures and their truth.json here")
    options = parser.parse_args()
    cases = [density_case(options.seed, index) for index in range(options.count)]
    if options.out:
        truths = (({"family": "affine", "maps": maps.tolist()}, picture) for picture, maps in cases)
        write_cases(((f"{index:04}", case) for index, case in enumerate(truths)), options.out)
    settings: dict[str, Any] = {"effort": options.effort, "maps": None if options.any_number else MAPS}
    rows, unanswered = [], 0
    for index in trange(options.count, unit=" pictures", mininterval=10):
        (picture, truth), started = cases[index], time.perf_counter()
        answer = ifs_jax.infer(picture, family="affine", **settings)
        seconds, rng = time.perf_counter() - started, np.random.default_rng([options.seed, index, 1])
        rows.append((chamfer(plane_maps(answer), truth, rng), chamfer(truth, truth, rng), seconds))
        unanswered += answer.system is None
    columns = zip(("Chamfer distance", "Floor", "Seconds"), np.transpose(rows), strict=True)
    lines = [(label, values.mean(), stats.sem(values), np.median(values), values.max()) for label, values in columns]
    print(tabulate(lines, ["", "Mean", "Standard error", "Median", "Greatest"], "github", floatfmt=".4f"))
    print(f"\n{options.count} pictures, of which {unanswered} had no answer and were scored as a point.")


if __name__ == "__main__":
    main()
