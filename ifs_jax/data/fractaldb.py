"""FractalDB's recipe (Kataoka et al., 2022) for random pictures of affine maps."""

import numpy as np
from jaxtyping import Float, Int, UInt8
from PIL import Image

from ifs_jax.compiling import compiled
from ifs_jax.families.affine.attractor import chaos_game

_FRACTALDB_SIZE = 512
_FRACTALDB_WEIGHTS = (0.2, 0.6, 1.4, 1.8)


def sample_category(rng: np.random.Generator) -> Float[np.ndarray, "map 7"]:
    """Random maps whose attractor fills at least a fifth of the frame."""
    while True:
        maps = rng.uniform(-1, 1, (rng.integers(2, 8), 7))
        maps[:, 6] = abs(maps[:, 0] * maps[:, 3] - maps[:, 1] * maps[:, 2])
        maps[:, 6] /= maps[:, 6].sum()
        points = chaos_game(maps, 100_000, rng)[0].T
        if _is_bounded(points) and _stamp(points, np.full(points.shape[1], 0b000_010_000)).astype(bool).mean() >= 0.2:
            return maps


def draw_instance(category: Float[np.ndarray, "map 7"], rng: np.random.Generator) -> Image.Image:
    """One picture of a category: a coefficient rescaled in every map, random 3 x 3 patches, a random flip."""
    while True:
        maps = category.copy()
        maps[:, rng.integers(6)] *= rng.choice(_FRACTALDB_WEIGHTS)
        points = chaos_game(maps, 200_000, rng)[0].T
        if _is_bounded(points):
            canvas = _stamp(points, rng.integers(1, 512, (points.shape[1],)))
            return Image.fromarray(canvas[:: rng.choice([-1, 1]), :: rng.choice([-1, 1])])


def _is_bounded(points: Float[np.ndarray, "2 point"]) -> bool:
    return bool(np.abs(points).max() < 1e6)


@compiled
def _stamp(points: Float[np.ndarray, "2 point"], patches: Int[np.ndarray, " point"]) -> UInt8[np.ndarray, "row column"]:
    """Stretches each axis to the frame, and stamps the 3 x 3 patch whose pixels are the nine bits of each number."""
    inner = _FRACTALDB_SIZE - 2
    left, top = points[0].min(), points[1].min()
    x_scale = (inner - 1) / max(points[0].max() - left, 1e-12)
    y_scale = (inner - 1) / max(points[1].max() - top, 1e-12)
    merged = np.zeros((inner, inner), np.uint16)
    for index, patch in enumerate(patches):
        merged[int((points[1, index] - top) * y_scale), int((points[0, index] - left) * x_scale)] |= patch
    canvas = np.zeros((_FRACTALDB_SIZE, _FRACTALDB_SIZE), np.uint8)
    for bit in range(9):
        for row in range(inner):
            source, target = merged[row], canvas[row + bit // 3, bit % 3 :]
            for column in range(inner):
                target[column] |= 127 * ((source[column] >> bit) & 1)
    return canvas
