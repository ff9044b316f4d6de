"""Points of affine attractors in plain NumPy, written apart from the package's renderer.

A map is a row (a, b, c, d, e, f, p), and a point is x + iy.
"""

import numpy as np
from jaxtyping import Complex, Float, Int

Maps = Float[np.ndarray, "map 7"]
Points = Complex[np.ndarray, " point"]

_WALKERS, _WARM_UP = 4096, 100


def applied(maps: Float[np.ndarray, "*#point 7"], points: Complex[np.ndarray, "*#point"]) -> np.ndarray:
    a, b, c, d, e, f, _ = np.moveaxis(maps, -1, 0)
    return (a + 1j * c) * points.real + (b + 1j * d) * points.imag + (e + 1j * f)


def images(maps: Maps, points: Points) -> Complex[np.ndarray, "map point"]:
    return applied(maps[:, None], points)


def linear_parts(maps: Maps) -> Float[np.ndarray, "map 2 2"]:
    return maps[:, :4].reshape(-1, 2, 2)


def fixed_points(maps: Maps) -> Points:
    return np.linalg.solve(np.eye(2) - linear_parts(maps), maps[:, 4:6, None])[..., 0] @ [1, 1j]


def with_fixed_points(
    linear: Float[np.ndarray, "map 2 2"], fixed: Float[np.ndarray, "map 2"], least_area: float = 0.01
) -> Maps:
    """Each map is as likely as its image is large."""
    areas = np.maximum(abs(np.linalg.det(linear)), least_area)
    return np.column_stack([linear.reshape(-1, 4), fixed - (linear @ fixed[..., None])[..., 0], areas / areas.sum()])


def rotation(angle: float) -> Float[np.ndarray, "2 2"]:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def chaos_points(maps: Maps, count: int, rng: np.random.Generator) -> tuple[Points, Int[np.ndarray, " point"]]:
    """Points by the maps' probabilities, and the map that made each. Many walkers play at once."""
    walkers = min(count // 50 + 1, _WALKERS)
    choices = rng.choice(len(maps), (_WARM_UP + count // walkers + 1, walkers), p=maps[:, 6] / maps[:, 6].sum())
    points = np.full(choices.shape, fixed_points(maps)[0])
    for step in range(1, len(choices)):
        points[step] = applied(maps[choices[step]], points[step - 1])
    return points.ravel()[-count:], choices.ravel()[-count:]


def even_points(maps: Maps, cells: int) -> Points:
    """One point in each cell that the attractor meets, of a grid about `cells` across it."""
    # Seeds from a chaos game reach the tips of slow maps, whose steps there are shorter than a cell.
    fresh = np.r_[fixed_points(maps), chaos_points(maps, 20_000, np.random.default_rng(0))[0]]
    low, extent = corner_and_extent(fresh)
    # The grid leaves as much room again on every side, for the parts that the seeds missed.
    side, found = 3 * cells, []
    owners = np.full(side * side, -1, np.int32)
    while len(fresh):
        places = (as_xy((fresh - low) / max(extent.real, extent.imag, 1e-12)) + 1) * cells
        keys = places.clip(0, side - 1).astype(int) @ [side, 1]
        is_new = owners[keys] < 0
        fresh, keys = fresh[is_new], keys[is_new]
        owners[keys] = np.arange(len(keys))
        found.append(fresh[owners[keys] == np.arange(len(keys))])
        fresh = images(maps, found[-1]).ravel()
    return np.concatenate(found)


def corner_and_extent(points: Complex[np.ndarray, "*point"]) -> tuple[complex, complex]:
    return complex(points.real.min(), points.imag.min()), complex(np.ptp(points.real), np.ptp(points.imag))


def as_xy(points: Complex[np.ndarray, "*point"]) -> Float[np.ndarray, "*point 2"]:
    return np.stack([points.real, points.imag], -1)
