"""Draws square tiles of a parameter plane, or whole Julia sets, and finds their landmarks."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Complex, Float

from ifs_jax.families.escape_time.escape import wide_escape_counts
from ifs_jax.families.escape_time.formulas import QUADRATIC, Formula
from ifs_jax.families.escape_time.plane import FINEST_SINGLE, kernel_rows
from ifs_jax.families.escape_time.search import directions
from ifs_jax.families.escape_time.search.landmarks import Landmarks, across_octaves, in_octave
from ifs_jax.families.escape_time.system import USUAL_P
from ifs_jax.parallel import thread_map

# In cells: a tile, and the margin that its outermost landmarks' rings need.
SIDE, _MARGIN = 128, 15
_SAMPLES = 160
_AXIS = np.arange(_SAMPLES, dtype=np.float32) - (_SAMPLES - 1) / 2
_POINTS = np.stack(np.broadcast_arrays(_AXIS, _AXIS[:, None])).reshape(2, -1)
# The boundary is within a cell or two where the count rises this fast, and a quarter with less of it is left out.
_NEAR, _LEAST_NEAR = 1.4, 4
# All but so many of a quarter's points escape in half of its depth.
_STRAGGLERS = 100
# The cell of the last level of the Mandelbrot set in the atlas.
FINEST_CHARTED = 2**-14
SHALLOWEST, _DEEPEST = 64, 3000
# What the rest of the work costs for each point, in steps of an orbit.
_FINDING = 1000


class Tile(NamedTuple):
    centre: complex
    cell: float
    depth: int

    @property
    def cost(self) -> float:
        """In steps of an orbit of z^2 + c."""
        return _SAMPLES**2 * (self.depth * (1 + (self.cell < FINEST_SINGLE)) + _FINDING)


class Surveyed(NamedTuple):
    """The landmarks are in the plane. `quarters` are the tiles of the next level that have some of the boundary."""

    landmarks: Landmarks
    depth: int
    quarters: tuple[Tile, ...] = ()
    c: complex = 0j
    p: complex = USUAL_P


def of_tile(tile: Tile, formula: Formula = QUADRATIC, p: complex = USUAL_P) -> Surveyed:
    counts = _counts(tile, formula, None, p)
    landmarks = in_octave(directions.of_counts(counts), _MARGIN).scaled(tile.cell, tile.centre)
    quarters = tuple(each for each in _quarters(tile, counts) if each.centre.imag > 0 or not formula.is_mirrored)
    return Surveyed(landmarks, tile.depth, quarters, p=p)


def of_plane(formula: Formula, finest_cell: float, p: complex = USUAL_P) -> Iterator[Surveyed]:
    """Every tile along the boundary, level by level. Of a plane that mirrors itself, it is the upper half."""
    tiles = [Tile(0j, 16 / SIDE, SHALLOWEST)]
    while tiles and tiles[0].cell >= finest_cell:
        level = list(thread_map(functools.partial(of_tile, formula=formula, p=p), tiles))
        yield from level
        tiles = [quarter for each in level for quarter in each.quarters]


def _of_julia_set(formula: Formula, c: complex, p: complex) -> Surveyed:
    # The higher the power, the nearer the set keeps to the unit circle.
    tile = Tile(0j, (2.6 + 2.8 / formula.degree) / _SAMPLES, 2 * SHALLOWEST)
    field = directions.of_counts(_counts(tile, formula, c, p))
    return Surveyed(across_octaves(field, (len(field), 80, 40)).scaled(tile.cell), tile.depth, (), c, p)


def of_julia_sets(formula: Formula, count: int, p: complex = USUAL_P) -> list[Surveyed]:
    values = near_boundary(formula, count, np.random.default_rng(0), p)
    return list(thread_map(lambda c: _of_julia_set(formula, c, p), values.tolist()))


def near_boundary(
    formula: Formula, count: int, rng: np.random.Generator, p: complex = USUAL_P
) -> Complex[np.ndarray, " c"]:
    """Values of c that are spread evenly over the cells of the parameter plane within reach of its boundary."""
    tile = Tile(formula.centre, (2.4 + 2.4 / formula.degree) / _SAMPLES, SHALLOWEST)
    near = _is_near(_counts(tile, formula, None, p))
    # A formula whose plane shows nothing may still have Julia sets.
    rows, columns = np.nonzero(near if near.any() else ~near)
    cells = tile.centre + tile.cell * (_AXIS[columns] + 1j * _AXIS[rows] + 0.5 + 0.5j)
    angles = np.angle(cells * np.exp(-1e-3j)) % (2 * np.pi) * formula.plane_symmetry
    cells = cells[angles < (np.pi if formula.is_mirrored else 2 * np.pi)]
    chosen = np.resize(rng.permutation(cells), count)
    return chosen + tile.cell * (rng.uniform(-0.5, 0.5, (count, 2)) @ np.array([1, 1j]))


def _counts(tile: Tile, formula: Formula, c: complex | None, p: complex) -> Float[np.ndarray, "row column"]:
    precision = np.float64 if tile.cell < FINEST_SINGLE else np.float32
    row = kernel_rows(c or 0j, 1 / tile.cell, tile.centre, 0.0, 1.0, formula.smooth_radius, p, precision=precision)
    with jax.enable_x64(precision is np.float64):
        counts = wide_escape_counts(row, _POINTS, tile.depth, smooth=True, mandelbrot=c is None, formula=formula)
    return np.array(counts, np.float32).reshape(_SAMPLES, _SAMPLES)


def _is_near(counts: Float[np.ndarray, "row column"]) -> Bool[np.ndarray, "row-1 column-1"]:
    corner = counts[:-1, :-1]
    return np.maximum(abs(counts[1:, :-1] - corner), abs(counts[:-1, 1:] - corner)) > _NEAR


def _quarters(tile: Tile, counts: Float[np.ndarray, "row column"]) -> Iterator[Tile]:
    near, first = _is_near(counts), (_SAMPLES - SIDE) // 2
    for row, column in np.ndindex(2, 2):
        window = tuple(slice(first + half * SIDE // 2, first + (half + 1) * SIDE // 2) for half in (row, column))
        escaped = counts[window][counts[window] < tile.depth]
        if np.count_nonzero(near[window]) >= _LEAST_NEAR and len(escaped):
            rank = max(len(escaped) - _STRAGGLERS, len(escaped) // 2)
            depth = int(min(max(2 * np.partition(escaped, rank)[rank], SHALLOWEST), _DEEPEST))
            yield Tile(tile.centre + tile.cell * SIDE / 4 * complex(2 * column - 1, 2 * row - 1), tile.cell / 2, depth)
