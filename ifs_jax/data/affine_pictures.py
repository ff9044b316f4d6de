"""Pictures for the affine head: light ink on black, drawn whole, as a sparse cloud, shaded, or as a density map."""

import dataclasses
from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image

from ifs_jax.data.drawing import to_size
from ifs_jax.data.random_affines import Rng, sample_maps
from ifs_jax.families.affine.system import Affine
from ifs_jax.models.affine_head import affine_in_frame, padded_maps

Pictures = UInt8[np.ndarray, "batch size size 3"]
Labels = Float[np.ndarray, "batch slot 7"]
Grey = UInt8[np.ndarray, "side side"]


def affine_example(size: int, row: tuple[int, ...]) -> dict[str, Any]:
    """`row` seeds the system and its look."""
    rng = np.random.default_rng(row)
    maps, draw = sample_maps(rng), (_whole, _cloud, _shaded, _density)[rng.choice(4, p=(0.3, 0.3, 0.25, 0.15))]
    # A whole attractor shows nothing of the probabilities.
    if draw is not _whole and rng.random() < 0.3:
        maps[:, 6] *= np.exp(rng.normal(0, 0.4, len(maps)))
    system = affine_in_frame(Affine(maps.tolist()).framed_maps())
    return {"image": to_size(Image.fromarray(draw(system, size, rng)), size), "maps": padded_maps(system)}


def turned(pictures: Pictures, labels: Labels, rngs: Iterable[Rng]) -> tuple[Pictures, Labels]:
    """Each under one of the eight symmetries of the square."""
    right, up, is_transposed = np.array([rng.integers(2, size=3) for _, rng in zip(labels, rngs, strict=False)]).T
    results = np.empty_like(pictures)
    for index, picture in enumerate(pictures):
        # Rows run down, so swapping them with the columns takes (x, y) to (-y, -x).
        result = cv2.transpose(picture) if is_transposed[index] else picture
        result = cv2.flip(result, 1) if right[index] else result
        results[index] = result[::-1] if up[index] else result
    swaps = np.where(is_transposed[:, None, None], [[0, -1], [-1, 0]], np.eye(2))
    views = ((1 - 2 * np.stack([right, up], 1))[..., None] * swaps)[:, None]
    linear = views @ labels[..., :4].reshape(len(labels), -1, 2, 2) @ views.mT
    shifts = (views @ labels[..., 4:6, None])[..., 0]
    return results, np.concatenate([linear.reshape(len(labels), -1, 4), shifts, labels[..., 6:]], -1, dtype=np.float32)


def _whole(system: Affine, size: int, rng: Rng) -> Grey:
    return _ink(system, size * rng.uniform(1.2, 2.4))


def _cloud(system: Affine, size: int, rng: Rng) -> Grey:
    points = int(np.exp(rng.uniform(np.log(1500), np.log(30_000))))
    return _ink(dataclasses.replace(system, points=points), size * rng.uniform(1.5, 3.5))


def _shaded(system: Affine, size: int, rng: Rng) -> Grey:
    return _ink(dataclasses.replace(system, points=30_000, opacity=rng.uniform(0.05, 0.5)), size * rng.uniform(1, 2))


def _density(system: Affine, size: int, rng: Rng) -> Grey:
    # Ink this faint adds up nearly in proportion to the hits.
    hits = _ink(dataclasses.replace(system, points=16_000, opacity=0.01), size).astype(np.float32)
    blurred = cv2.GaussianBlur(hits, (0, 0), size * rng.uniform(0.007, 0.03))
    return (255 * (blurred / blurred.max()) ** rng.uniform(0.5, 1)).astype(np.uint8)


def _ink(system: Affine, side: float) -> Grey:
    return system.coverage(round(side), round(side))[0]
