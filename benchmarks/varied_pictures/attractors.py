"""Affine systems: random ones, the catalogue's classics, and their near misses."""

import functools
import importlib.resources
import json
from typing import Any

import numpy as np
from jaxtyping import Float

from benchmarks.reference_attractors import (
    Maps,
    as_xy,
    chaos_points,
    corner_and_extent,
    fixed_points,
    linear_parts,
    rotation,
    with_fixed_points,
)
from benchmarks.varied_pictures import Case
from benchmarks.varied_pictures.clouds import cloud_picture, polygon_picture

Linear = Float[np.ndarray, "2 2"]

_MOST_OVERLAP = 0.08
_MOST_POLYGONS = 40_000


@functools.cache
def catalogue() -> list[dict[str, Any]]:
    return json.loads(importlib.resources.files("ifs_jax.families.affine").joinpath("attractors.json").read_bytes())


def affine(rng: np.random.Generator) -> Case:
    count = int(rng.choice([2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7, 8]))
    sort = str(rng.choice(["plain", "sheared", "stem", "fern", "spiral"], p=[0.3, 0.25, 0.1, 0.175, 0.175]))
    while True:
        maps = _fern(rng) if sort == "fern" else _spiral(rng) if sort == "spiral" else _scattered(sort, count, rng)
        if _flaw(maps, rng) <= _MOST_OVERLAP:
            return _case({"sort": sort}, maps, rng)


def affine_classic(rng: np.random.Generator) -> Case:
    entry = _famous(rng)
    maps = np.array(entry["maps"], float)
    # People draw polygons only where the maps keep their shape.
    lengths = np.linalg.svd(linear_parts(maps), compute_uv=False)
    depths = [depth for depth in range(4, 8) if len(maps) ** depth <= _MOST_POLYGONS]
    if np.allclose(lengths[:, 0], lengths[:, 1], atol=1e-3) and lengths.max() < 0.72 and rng.random() < 0.3:
        return _case(entry, maps, rng, int(rng.choice(depths[-1:] if len(maps) == 2 else depths)))
    return _case(entry, maps, rng)


def solid_pieces(rng: np.random.Generator) -> Case:
    """A classic of several maps after only two to four rounds, so that its pieces are large and solid."""
    while True:
        maps = np.array((entry := _famous(rng))["maps"], float)
        lengths = np.linalg.svd(linear_parts(maps), compute_uv=False)
        if np.allclose(lengths[:, 0], lengths[:, 1], atol=1e-3) and lengths.max() < 0.51:
            return _case(entry, maps, rng, int(rng.integers(2, 5)))


def affine_near_miss(rng: np.random.Generator) -> Case:
    """A classic with one coefficient a little off, a small map more, or its smallest map less."""
    while True:
        entry, change = _famous(rng), str(rng.choice(["coefficient", "added", "removed"], p=[0.6, 0.2, 0.2]))
        maps = np.array(entry["maps"], float)
        low, extent = corner_and_extent(chaos_points(maps, 2000, rng)[0])
        if change == "coefficient":
            column = rng.integers(6)
            # Shifts are measured by the figure's size, since its units are arbitrary.
            unit = 1 if column < 4 else max(extent.real, extent.imag)
            maps[rng.integers(len(maps)), column] += unit * rng.uniform(0.01, 0.05) * rng.choice([-1, 1])
        elif change == "added":
            place = as_xy(np.array([low])) + rng.random(2) * [extent.real, extent.imag]
            small = with_fixed_points(_linear(rng.uniform(0.08, 0.16), "plain", rng)[None], place)
            maps = np.r_[maps, small * [1, 1, 1, 1, 1, 1, 0.02]]
        elif len(maps) > 3:
            maps = np.delete(maps, rng.choice(np.flatnonzero(maps[:, 6] == maps[:, 6].min())), 0)
        else:
            continue
        if np.linalg.norm(linear_parts(maps), 2, (1, 2)).max() < 0.98:
            return _case({"near": entry["name"], "change": change}, maps, rng)


def _famous(rng: np.random.Generator) -> dict[str, Any]:
    """The catalogue starts with what people draw most."""
    fame = 1 / (np.arange(len(catalogue())) + 6)
    return catalogue()[rng.choice(len(fame), p=fame / fame.sum())]


def _case(about: dict[str, Any], maps: Maps, rng: np.random.Generator, depth: int | None = None) -> Case:
    """The true maps are in their own plane, and `pose` takes that to the picture's, up to each axis's scale."""
    turn = np.radians(rng.choice([0, 0, 90 * int(rng.integers(4)), rng.uniform(0, 360)]))
    stretch = np.exp(rng.uniform(-0.6, 0.6)) if rng.random() < 0.35 else 1
    pose = np.diag([stretch, 1]) @ rotation(turn) @ np.diag([1, rng.choice([1, 1, -1])])
    view = np.r_[pose.ravel(), 0, 0, 1]
    look, picture = cloud_picture(maps, view, rng) if depth is None else polygon_picture(maps, view, depth, rng)
    return {"family": "affine"} | about | {"maps": maps.tolist(), "pose": pose.tolist()} | look, picture


def _linear(scale: float, sort: str, rng: np.random.Generator) -> Linear:
    squeeze, shear = (rng.uniform(0.5, 1), rng.uniform(-0.4, 0.4)) if sort == "sheared" else (rng.uniform(0.8, 1), 0)
    shape = np.array([[1, shear], [0, squeeze * rng.choice([1, 1, -1])]])
    linear = rotation(rng.uniform(-np.pi, np.pi)) @ shape * scale / np.sqrt(squeeze)
    return linear * min(1, 0.82 / float(np.linalg.norm(linear, 2)))


def _scattered(sort: str, count: int, rng: np.random.Generator) -> Maps:
    """Many maps seldom keep apart by chance, so one at a time is drawn again while that lessens the overlap."""
    scales = np.sqrt(rng.dirichlet(np.full(count, 5)) * rng.uniform(0.5, 0.85))
    linear, fixed = np.array([_linear(scale, sort, rng) for scale in scales]), rng.uniform(-1, 1, (count, 2))
    if sort == "stem":
        stem = rotation(rng.uniform(0, 7)) @ np.diag([rng.uniform(0.3, 0.6), rng.uniform(0, 0.03)])
        linear, fixed = np.r_[linear[:7], [stem @ rotation(rng.uniform(0, 7))]], np.r_[fixed[:7], [[0, -1.3]]]
    least = np.inf
    for _ in range(12 * count):
        trial = fixed.copy()
        trial[rng.integers(len(fixed))] = rng.uniform(-1, 1, 2)
        if (flaw := _flaw(with_fixed_points(linear, trial), rng)) < least:
            least, fixed = flaw, trial
        if least < 0.8 * _MOST_OVERLAP:
            break
    return with_fixed_points(linear, fixed)


def _fern(rng: np.random.Generator) -> Maps:
    """A frond from the origin to about (0, 1): itself a step further up, two leaflets, and mostly a stem."""
    main = rng.uniform(0.85, 0.92)
    step = 1 - main
    linear = [rotation(rng.uniform(-0.08, 0.08)) @ np.diag([main * rng.choice([1, 1, 1, -1]), main])]
    for side in (1, -1):
        length = rng.uniform(0.22, 0.4)
        width = length * rng.uniform(0.6, 1) * min(1, step / 0.13) * rng.choice([1, -1])
        linear.append(rotation(side * rng.uniform(0.7, 1.4)) @ np.diag([width, length]))
    linear.append(np.diag([rng.choice([0, 0.015]), step * 1.05]))
    maps = with_fixed_points(np.array(linear), np.zeros((4, 2)), 0.015)
    maps[:3, 5] = step * np.r_[1, rng.uniform(0.25, 1, 2)]
    return maps if rng.random() < 0.8 else maps[:3]


def _spiral(rng: np.random.Generator) -> Maps:
    count, main = int(rng.choice([1, 1, 2, 2, 3])), rng.uniform(0.85, 0.95)
    turning = main * rotation(rng.uniform(0.25, 1.3) * rng.choice([-1, 1]))
    scales = np.sqrt((1 - main**2) * rng.uniform(0.25, 0.7, count) / count)
    linear = np.array([turning, *(_linear(scale, "plain", rng) for scale in scales)])
    arms = np.exp(2j * np.pi * (np.arange(count) + rng.uniform(-0.15, 0.15, count)) / count)
    return with_fixed_points(linear, as_xy(np.r_[0, arms]))


def _flaw(maps: Maps, rng: np.random.Generator) -> float:
    """The share of the figure that several maps draw, or 1 if it is a sliver or a few specks."""
    points, makers = chaos_points(maps, 12_000, rng)
    low, extent = corner_and_extent(np.r_[points, fixed_points(maps)])
    cells = (as_xy(points - low) * 80 / max(extent.real, extent.imag)).astype(int) @ [81, 1]
    drawers = np.unique(np.unique(cells * len(maps) + makers) // len(maps), return_counts=True)[1]
    narrow, wide = np.linalg.eigvalsh(np.cov(as_xy(points).T))
    return 1.0 if narrow < 0.06 * wide or len(drawers) < 350 else float((drawers > 1).mean())
