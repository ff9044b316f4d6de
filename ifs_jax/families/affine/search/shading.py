"""A differentiable chaos game: fits the probabilities, and if asked the maps, to a picture's shading."""

from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float, Int

from ifs_jax.compiling import fast
from ifs_jax.families.affine.attractor import Maps, as_matrices, as_rows, fixed_points, random_choices
from ifs_jax.families.affine.search.polish import is_sound
from ifs_jax.inference.gauss_newton import damped_step
from ifs_jax.pictures.imaging import blur
from ifs_jax.systems.fields import Plane

_LEAST_PROBABILITY = 0.002
_POINTS_PER_PIXEL, _LEAST_POINTS, _MOST_POINTS = 12, 60_000, 500_000
_SMOOTHING = 1.0


class DensityFit(NamedTuple):
    """A pixel that gets a share s of the points has gain * (1 - exp(-exposure * s)) of ink."""

    maps: Maps
    exposure: float
    gain: float
    # The share of the picture's squared ink that is left unexplained.
    error: float
    tone: Plane


def fit_shading(
    amounts: Plane, maps: Maps, spread: float, steps: int, seen: Plane | None = None, move_maps: bool = False
) -> DensityFit:
    """`spread` is the deviation of a point's ink in pixels. Pixels where `seen` is 0 are beyond the picture."""
    weights = np.ones_like(amounts) if seen is None else seen
    target = blur(amounts * weights, _SMOOTHING)
    count = int(np.clip(_POINTS_PER_PIXEL * np.count_nonzero(target > 0.02), _LEAST_POINTS, _MOST_POINTS))
    exposure, best = float(amounts.sum()), None
    for step in range(steps + 1):
        hits, slopes = _density(maps, count, amounts.shape, spread, move_maps)
        exposure = _exposure(hits, amounts, weights) if step == 0 else exposure
        bare = np.exp(-exposure * hits)
        drawn = blur((1 - bare) * weights, _SMOOTHING)
        gain = float((drawn * target).sum() / (np.square(drawn).sum() + 1e-12))
        errors = target - gain * drawn
        error = float(np.square(errors).sum() / np.square(target).sum())
        if best is None or error < best.error:
            best = DensityFit(maps, exposure, gain, error, gain * (1 - bare))
        if step == steps:
            break
        columns = np.dstack([slopes, hits]) * (gain * exposure * bare * weights)[..., None]
        near = (target > 1e-3) | (drawn > 1e-3)
        rows = np.column_stack([blur(columns, _SMOOTHING)[near], gain * drawn[near]])
        curvature = (rows.T @ rows).astype(float)
        damping = (0.002 + 0.3 * error) * move_maps * np.diag(curvature)
        change = damped_step(
            curvature, rows.T @ errors[near], damping + 3e-3 * np.square(target).sum() * (error + 0.01)
        )
        exposure *= float(np.exp(change[-2].clip(-1, 1)))
        if not is_sound(as_matrices(maps := _changed(maps, change[:-2], amounts.shape))):
            break
    assert best
    return best


def _exposure(hits: Plane, amounts: Plane, weights: Plane) -> float:
    """The best of a few, from ink that adds up to ink that saturates at once."""
    near = ((hits > 0) | (amounts > 0)) & (weights > 0)
    shares, wanted = hits[near][::3], amounts[near][::3]
    exposures = float(amounts.sum()) * 2.0 ** np.arange(-3, 7)
    tones = 1 - np.exp(-exposures[:, None] * shares)
    return float(exposures[((tones @ wanted) ** 2 / (np.square(tones).sum(1) + 1e-12)).argmax()])


def _changed(maps: Maps, change: Float[np.ndarray, " number"], shape: tuple[int, ...]) -> Maps:
    weights = np.maximum(maps[:, 6] * np.exp(change[: len(maps)].clip(-1, 1)), _LEAST_PROBABILITY)
    matrices = as_matrices(maps)
    if len(change) > len(maps):
        height, width = shape
        centred = np.array([[2 / width, 0, -1], [0, 2 / height, -1], [0, 0, 1]])
        matrices[:, :2] += change[len(maps) :].reshape(-1, 2, 3) @ centred
    return as_rows(matrices, weights)


def _density(
    maps: Maps, count: int, shape: tuple[int, ...], spread: float, move_maps: bool
) -> tuple[Plane, Float[np.ndarray, "height width number"]]:
    """Each pixel's share of the points, and its derivatives by the log probabilities and then the coefficients."""
    matrices = as_matrices(maps)
    sums = np.zeros((*shape, 1 + len(maps) * (13 if move_maps else 1)), np.float32)
    # A choice stops mattering once the maps after it have shrunk its effect to a pixel.
    memory = np.linalg.norm(matrices[:, :2, :2], 2, (1, 2)).clip(0.05, 0.97) ** 0.3
    _play(maps, random_choices(maps[:, 6], count, np.random.default_rng(0)), fixed_points(matrices)[0], memory, sums)
    sums = blur(sums, spread) / np.float32(count)
    hits, usage, flows = np.split(sums, [1, 1 + len(maps)], 2)
    if not move_maps:
        return hits[..., 0], usage
    right, down = np.split(flows, 2, 2)
    outflow = cv2.Sobel(right, -1, 1, 0, ksize=1, scale=0.5) + cv2.Sobel(down, -1, 0, 1, ksize=1, scale=0.5)
    return hits[..., 0], np.dstack([usage, -outflow])


@fast
def _play(
    maps: Maps,
    choices: Int[np.ndarray, " point"],
    start: Float[np.ndarray, " 2"],
    memory: Float[np.ndarray, " map"],
    sums: Float[np.ndarray, "height width quantity"],
) -> None:
    """Adds to each point's pixel: 1, how much more than usual each map was chosen lately, and the point's motion."""
    height, width, quantities = sums.shape
    state = np.zeros(quantities, np.float32)
    state[0] = 1
    usage, half = state[1 : 1 + len(maps)], (quantities - 1 - len(maps)) // 2
    right, down = state[quantities - 2 * half : quantities - half], state[quantities - half :]
    x, y = start
    for chosen in choices:
        # Unpacking the row would take longer than all the rest.
        a, b, c, d = maps[chosen, 0], maps[chosen, 1], maps[chosen, 2], maps[chosen, 3]
        for index in range(len(maps)):
            usage[index] = memory[chosen] * usage[index] + (index == chosen) - maps[index, 6]
        if half:
            for index in range(half):
                right[index], down[index] = a * right[index] + b * down[index], c * right[index] + d * down[index]
            for index, value in enumerate((2 * x / width - 1, 2 * y / height - 1, 1.0)):
                right[6 * chosen + index] += value
                down[6 * chosen + 3 + index] += value
        x, y = a * x + b * y + maps[chosen, 4], c * x + d * y + maps[chosen, 5]
        if 0 <= x < width and 0 <= y < height:
            row, column = np.uint32(y), np.uint32(x)
            for index in range(quantities):
                sums[row, column, index] += state[index]
