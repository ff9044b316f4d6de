"""Random affine systems of the kinds that people draw. None is copied from a classic, and none is exactly regular."""

import numpy as np
from jaxtyping import Complex, Float

from ifs_jax.families.affine.attractor import (
    Maps,
    Matrices,
    as_matrices,
    as_rows,
    chaos_game,
    contraction,
    seen_through,
)
from ifs_jax.models.affine_head import SLOTS

Rng = np.random.Generator
Linear = Float[np.ndarray, "map 2 2"]
Numbers = Complex[np.ndarray, " map"]

# Of 2, 3, ... maps.
_COUNT_SHARES = (0.24, 0.28, 0.26, 0.09, 0.06, 0.03, 0.04)
_PROBE_POINTS, _PROBE_CELLS = 1000, 32


def sample_maps(rng: Rng) -> Maps:
    """Each map is as likely as its image is large."""
    count = rng.choice(np.arange(2, SLOTS + 1), p=_COUNT_SHARES)
    # With each kind, the share of its ink that several maps may draw.
    kinds = ((_scattered, 0.15), (_chain, 0.25), (_ring, 0.3), (_carpet, 1), (_general, 1), (_spiral, 1), (_frond, 1))
    sample, most_overlap = kinds[rng.choice(len(kinds), p=(0.22, 0.13, 0.07, 0.08, 0.28, 0.11, 0.11))]
    while True:
        matrices = sample(count, rng)
        if count > 2 and rng.random() < 0.08:
            matrices[-1, :2, :2] = matrices[-1, :2, :2] @ np.diag([1, rng.uniform(0, 0.1)])
        if np.linalg.norm(matrices[:, :2, :2], 2, (1, 2)).max() < 0.96:
            matrices = seen_through(_view(rng), matrices)
            if _is_shapely(as_rows(matrices), most_overlap, rng) and contraction(matrices) < 0.9999:
                return as_rows(matrices)
        # Some kinds can hardly avoid overlap with many maps.
        most_overlap += 0.02


def _is_shapely(maps: Maps, most_overlap: float, rng: Rng) -> bool:
    """Neither a line nor a few specks, and with pieces that overlap no more than asked."""
    points, makers = chaos_game(maps, _PROBE_POINTS, rng)
    x, y = points.T
    columns, rows = (np.array([x - x.min(), y - y.min()]) * (_PROBE_CELLS - 1) / max(np.ptp(x), np.ptp(y))).astype(int)
    drawn = np.zeros((len(maps), _PROBE_CELLS, _PROBE_CELLS), bool)
    drawn[makers, rows, columns] = True
    layers, (narrow, wide) = drawn.sum(0), np.linalg.eigvalsh(np.cov(x, y))
    inked = np.count_nonzero(layers)
    return bool(inked >= _PROBE_CELLS and narrow > 0.02 * wide and (layers > 1).sum() <= most_overlap * inked)


def _scattered(count: int, rng: Rng) -> Matrices:
    """Near-similarities whose sizes add up to a dimension between 1.1 and 1.9."""
    ratios = rng.dirichlet(np.full(count, 8)) ** (1 / rng.uniform(1.1, 1.9))
    steps = rng.choice([1, 4, 6, 8, 360, 360])
    factors = ratios * np.exp(2j * np.pi * rng.integers(steps, size=count) / steps)
    return _about(_similarities(factors, rng), _anywhere(count, rng))


def _chain(count: int, rng: Rng) -> Matrices:
    """Curves: each map lays the unit segment, either way round, on one link of a path between its ends."""
    links = rng.uniform(0.7, 1, count) * np.exp(1j * rng.uniform(-1.8, 1.8, count))
    links /= links.sum()
    is_reversed = rng.random(count) < rng.choice([0, 0.5])
    starts = np.cumsum(links) - np.where(is_reversed, 0, links)
    return _joined(_similarities(np.where(is_reversed, -links, links), rng), starts)


def _ring(count: int, rng: Rng) -> Matrices:
    """Equal copies at the corners of a polygon, and sometimes one in its middle."""
    corners = count - (count > 3 and rng.random() < 0.4)
    places = np.exp(2j * np.pi * np.arange(count) / corners) * (np.arange(count) < corners)
    factor = count ** (-1 / rng.uniform(1.3, 1.9)) * np.exp(1j * rng.uniform(-np.pi, np.pi) * (rng.random() < 0.5))
    return _joined(_similarities(np.full(count, factor), rng), 1j * places)


def _carpet(count: int, rng: Rng) -> Matrices:
    """Some cells of a grid, each with a copy that may be turned by right angles."""
    side = 2 if count < 4 else 3
    rows, columns = np.divmod(rng.permutation(side**2)[:count], side)
    factors = 1j ** (rng.integers(4, size=count) * (count < 3 or rng.random() < 0.6)) / side
    return _joined(_similarities(factors * (1.25 if count < 3 else 1), rng), columns + 1j * rows)


def _general(count: int, rng: Rng) -> Matrices:
    """Any stretching between two rotations, with no regard for overlap."""
    first, second = (_turning(np.exp(2j * np.pi * rng.random(count))) for _ in range(2))
    stretches = rng.uniform(0.2, 0.7, (count, 1, 2))
    return _about(_some_mirrored(first * stretches @ second, rng), _anywhere(count, rng))


def _spiral(count: int, rng: Rng) -> Matrices:
    """One map turns and contracts little. The others put small copies on the rim."""
    sizes = rng.uniform(0.12, 0.4, count - 1) / (count - 1) ** 0.3
    linear = _similarities(sizes * np.exp(2j * np.pi * rng.random(count - 1)), rng)
    main = _turning(rng.uniform(0.85, 0.95, 1) * np.exp(1j * rng.choice([1, 1, 3]) * rng.uniform(-1, 1)))
    rim = rng.uniform(0.7, 1, count - 1) * np.exp(2j * np.pi * rng.random(count - 1))
    return _about(np.concatenate([main, linear]), np.append(0, rim))


def _frond(count: int, rng: Rng) -> Matrices:
    """One map climbs to the tip and contracts little. The others are leaves on alternate sides, and maybe a stem."""
    ratio, sides = rng.uniform(0.78, 0.93), (-1) ** np.arange(count)
    leaves = _similarities(rng.uniform(0.2, 0.42, count) * np.exp(1j * sides * rng.uniform(0.6, 1.4, count)), rng)
    leaves[0] = _turning(ratio * np.exp(1j * rng.normal(0, 0.07, 1)))[0] * [rng.choice([1, 1, 1, -1]), 1]
    starts = 1j * (1 - ratio) * np.append(1, rng.uniform(0.1, 1, count - 1))
    if count > 2 and rng.random() < 0.6:
        leaves[-1], starts[-1] = np.diag([rng.uniform(0, 0.02), 1.1 * (1 - ratio)]), 0
    return _joined(leaves, starts)


def _view(rng: Rng) -> Float[np.ndarray, "3 3"]:
    turn = np.exp(2j * np.pi * rng.random(1) * (rng.random() < 0.4))
    stretch = np.exp(rng.uniform(-0.7, 0.7) * (rng.random() < 0.3))
    return _joined(np.diag([stretch, 1]) @ _turning(turn), np.zeros(1, complex))[0]


def _similarities(factors: Numbers, rng: Rng) -> Linear:
    """Nearly multiplication by each factor."""
    noise = rng.normal(0, rng.choice([0.005, 0.005, 0.06]), (len(factors), 2, 2))
    return _some_mirrored(_turning(factors) @ (np.eye(2) + noise), rng)


def _some_mirrored(linear: Linear, rng: Rng) -> Linear:
    linear[rng.random(len(linear)) < rng.choice([0, 0, 0.5]), :, 1] *= -1
    return linear


def _turning(factors: Numbers) -> Linear:
    return np.array([[factors.real, -factors.imag], [factors.imag, factors.real]]).transpose(2, 0, 1)


def _anywhere(count: int, rng: Rng) -> Numbers:
    return rng.uniform(-1, 1, count) + 1j * rng.uniform(-1, 1, count)


def _about(linear: Linear, fixed_points: Numbers) -> Matrices:
    x, y = (linear[..., 0].T * fixed_points.real) + (linear[..., 1].T * fixed_points.imag)
    return _joined(linear, fixed_points - (x + 1j * y))


def _joined(linear: Linear, shifts: Numbers) -> Matrices:
    return as_matrices(np.column_stack([linear.reshape(-1, 4), shifts.real, shifts.imag]))
