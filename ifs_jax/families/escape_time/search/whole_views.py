"""Starts for pictures of a whole set in any formula, and the formulas that a picture's rotational symmetry allows."""

import functools
import operator

import cv2
import numpy as np
from jaxtyping import Float

from ifs_jax.families.escape_time.formulas import DEGREES, OTHERS, POWERS, Formula
from ifs_jax.families.escape_time.plane import Grid, on_grid
from ifs_jax.families.escape_time.search import survey, view
from ifs_jax.families.escape_time.search.halving import Starts, freedom_of
from ifs_jax.families.escape_time.search.target import Target
from ifs_jax.pictures.imaging import blur

_first = operator.itemgetter(0)
_RINGS, _SPOKES = 48, 512
# A picture has a symmetry if its harmonics hold this much more of the variance round the rings than chance gives them.
_SYMMETRIC = 0.5


@functools.lru_cache(maxsize=1)
def rotational_symmetry(target: Target) -> tuple[int, complex]:
    """Into how many equal parts turning divides the picture, and about which point of the frame."""
    features, step = blur(target.features[..., :3], max(target.features.shape) / 400), 0.02
    share, order, middle = max((_symmetry(features, target.grid, each) for each in _middles(target)), key=_first)
    while step > target.unit / 2 and share < 1 - _SYMMETRIC / 5 and (step > 0.006 or share > _SYMMETRIC / 2):
        nearby = max((_symmetry(features, target.grid, middle + step * 1j**turn) for turn in range(4)), key=_first)
        share, order, middle, step = (*nearby, step) if nearby[0] > share + 0.01 else (share, order, middle, step / 2)
    return (order, middle) if share > _SYMMETRIC else (1, 0j)


def _symmetry(features: Float[np.ndarray, "height width 3"], grid: Grid, middle: complex) -> tuple[float, int, complex]:
    """The share of the variance round the rings that the best order explains beyond chance, and that order."""
    pixel, orders = complex(on_grid(grid, np.array(middle))), np.array(DEGREES)
    reach = max(min(pixel.real, pixel.imag, features.shape[1] - pixel.real, features.shape[0] - pixel.imag), 1)
    flags = cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
    rings = cv2.warpPolar(features, (_RINGS, _SPOKES), (pixel.real, pixel.imag), reach, flags)
    power = (abs(np.fft.rfft(rings, axis=0)) ** 2).sum((1, 2))
    shares = np.array([power[order::order].sum() for order in orders]) / (power[1:].sum() + 1e-9)
    excess = (shares - 1 / orders) / (1 - 1 / orders)
    # Each divisor of the order is a symmetry too.
    return excess.max(), int(orders[excess >= excess.max() - 0.1][-1]), middle


def with_symmetry(order: int, mandelbrot: bool) -> list[Formula]:
    """The built-in formulas whose whole sets have it."""
    formulas = (*POWERS.values(), *OTHERS)
    return [each for each in formulas if order == (each.plane_symmetry if mandelbrot else each.julia_symmetry)]


def whole_starts(count: int, formula: Formula, mandelbrot: bool, target: Target, rng: np.random.Generator) -> Starts:
    """Each has the set upright or on its side, about the picture's middle, and about as large as its detail is."""
    order, middle = rotational_symmetry(target)
    points = np.array([1, 1j]) @ target.sample(512, 0.008, 0, rng).points
    parts = formula.plane_symmetry if mandelbrot else formula.julia_symmetry
    is_centred = (rng.random(count) < 0.9) & (order == parts > 1)
    places = np.where(
        is_centred, middle, rng.choice(_middles(target), count) + rng.normal(0, 0.06, (count, 2)) @ [1, 1j]
    )
    # The higher the power, the nearer the set keeps to the unit circle.
    zooms = np.median(abs(points - middle)) * np.exp(rng.normal(0.2, 0.7, count) / formula.degree)
    turns = np.where(
        rng.random(count) < 0.85, 1j ** rng.choice(4, count, p=[0.7, 0.1, 0.1, 0.1]), np.exp(7j * rng.random(count))
    )
    c = 0j if mandelbrot else survey.near_boundary(formula, count, rng)
    anchor = formula.centre if mandelbrot and parts == 1 else 0j
    stretches = np.where(rng.random(count) < 0.85, 1, target.aspect)
    vectors = view.placing(c, anchor, places, zooms * turns, 0, stretches)
    if formula.is_mirrored and not mandelbrot:
        # The survey's values are those of one sector.
        spins = np.exp(2j * np.pi * rng.integers(formula.plane_symmetry, size=count) / formula.plane_symmetry)
        view.set_pair(vectors, view.REAL, spins * np.where(rng.random(count) < 0.5, c, np.conj(c)))
    vectors[:, view.FLIPPED] = (rng.random(count) < 0.5) & (
        not formula.is_mirrored and (mandelbrot or not formula.folds)
    )
    vectors[:, view.IS_OTHER] = formula is not POWERS[2]
    freedom = freedom_of(count, view.movable(mandelbrot, formula, (*view.PAPER, view.X, view.Y)))
    freedom[is_centred, view.X : view.Y + 1] = False
    freedom[:, view.ROTATION] = abs(turns.real * turns.imag) > 1e-6
    return vectors, freedom


def _middles(target: Target) -> list[complex]:
    """Those of the frame, of the picture's detail, and of its half turn."""
    busy = target.texture[..., 0] ** 4 + 1e-9
    return [0j, complex(*(target.grid * busy).sum((1, 2)) / busy.sum()), target.symmetry[0]]
