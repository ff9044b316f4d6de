"""What a drawing's straight lines give away: their weight, the directions they keep to, and the turtle's step."""

import dataclasses
import functools
import math
from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Complex, Float
from scipy.signal import find_peaks

from ifs_jax.families.lsystem.discovery.compiling import entry, fast_helper
from ifs_jax.families.lsystem.search.line_drawing import LineDrawing
from ifs_jax.pictures.foreground import reduced
from ifs_jax.pictures.imaging import blur
from ifs_jax.systems.fields import Plane

# In pixels. Thicker lines are reduced to this, so that every line has a bell-shaped profile.
_WIDEST = 1.8
_SHORTEST_STEP = 3.5
_SEEDS = 400
_MOST_DIRECTIONS = 40
# Pixels to each side of a line over which its profile is measured.
_ACROSS = 2.5


class Pen(NamedTuple):
    """A lone line's profile is `peak` high and has deviation `spread`."""

    peak: float
    spread: float


@dataclasses.dataclass(frozen=True)
class Lines:
    # The ink, softened and at `factor` times its size.
    plane: Plane
    factor: float
    pen: Pen
    # The ends of straight stretches of ink, longest first.
    runs: Complex[np.ndarray, "run 2"]

    @property
    def spans(self) -> Complex[np.ndarray, " run"]:
        return self.runs[:, 1] - self.runs[:, 0]

    def direction_counts(self) -> list[tuple[int, float]]:
        """Numbers of evenly spread directions that the runs may keep to, with the log odds a run, likeliest first."""
        return self._direction_counts

    @functools.cached_property
    def _direction_counts(self) -> list[tuple[int, float]]:
        counts, turns = np.arange(2, _MOST_DIRECTIONS + 1)[:, None], np.angle(self.spans)
        if not len(turns):
            return []
        errors = 0.003 + 0.25 / abs(self.spans)
        phases = np.exp(2j * counts * turns)
        misses = np.angle(phases * (phases @ errors**-1).conj()[:, None]) / (2 * counts)
        odds = _log_odds(misses / errors, np.pi / counts / errors)
        return [(int(counts[place, 0]), float(odds[place])) for place in np.argsort(-odds)]

    def steps(self) -> list[float]:
        """Lengths of which the runs are near to whole multiples, the likeliest first."""
        lengths = abs(self.spans)
        if not len(lengths) or lengths[0] < 2 * _SHORTEST_STEP:
            return []
        steps = np.geomspace(_SHORTEST_STEP, 1.1 * lengths[0], 1500)[:, None]
        multiples = np.maximum(np.round(lengths / steps), 1)
        odds = _log_odds(lengths - multiples * steps, steps / np.sqrt(multiples))
        peaks, _ = find_peaks(odds, distance=20)
        return steps[peaks[np.argsort(-odds[peaks])], 0].tolist()


def _log_odds(
    misses: Float[np.ndarray, "comb run"], spacings: Float[np.ndarray, "comb run"]
) -> Float[np.ndarray, " comb"]:
    """In standard errors. A fine comb fits anything by chance, so a hit counts for how unlikely it was."""
    return np.log(0.3 + 0.7 * np.exp(-0.5 * misses**2) * np.maximum(spacings / 2.5, 1)).mean(1)


def measure(ink: LineDrawing) -> Lines:
    width = float(ink.amounts.sum()) / ink.line_length
    factor = _WIDEST / width if width > 1.4 * _WIDEST else 1
    plane = blur(reduced(ink.amounts, factor), 0.6)
    crests = cv2.dilate(plane, np.ones((3, 3)))
    rows, columns = np.nonzero((plane >= 0.8 * crests) & (plane > 0.15 * plane.max()))
    height = float(np.quantile(crests[rows, columns], 0.4))
    seeds = np.random.default_rng(0).permutation(columns + 1j * rows + (0.5 + 0.5j))[:_SEEDS]
    runs, profiles = _runs(plane, seeds, height / 2)
    order = np.argsort(-abs(runs[:, 1] - runs[:, 0]))
    mass, spread = np.quantile(profiles, 0.35, axis=0) if len(runs) else (2 * height, 0.8)
    pen = Pen(float(mass / spread / math.sqrt(2 * math.pi)), float(spread))
    return Lines(plane, factor, pen, runs[order])


@fast_helper
def ink_at(plane: Plane, place: complex) -> float:
    x, y = place.real - 0.5, place.imag - 0.5
    if not (0 <= x < plane.shape[1] - 1 and 0 <= y < plane.shape[0] - 1):
        return 0.0
    column, row = int(x), int(y)
    x, y = x - column, y - row
    upper = plane[row, column] * (1 - x) + plane[row, column + 1] * x
    return upper * (1 - y) + (plane[row + 1, column] * (1 - x) + plane[row + 1, column + 1] * x) * y


@fast_helper
def _reach(plane: Plane, place: complex, direction: complex, least: float) -> float:
    length = 0.0
    while ink_at(plane, place + (length + 0.25) * direction) > least:
        length += 0.25
    return length


@fast_helper
def _longest_way(plane: Plane, place: complex, least: float) -> complex:
    longest, best = 0.0, 1 + 0j
    for turn in range(60):
        direction = complex(math.cos(turn * math.pi / 60), math.sin(turn * math.pi / 60))
        length = _reach(plane, place, direction, least) + _reach(plane, place, -direction, least)
        if length > longest:
            longest, best = length, direction
    return best


@entry()
def _runs(
    plane: Plane, seeds: Complex[np.ndarray, " seed"], least: float
) -> tuple[Complex[np.ndarray, "run 2"], Float[np.ndarray, "run 2"]]:
    """The longest line through each seed, once each, with the mass and spread of its profile."""
    runs, profiles, count = np.empty((len(seeds), 2), np.complex128), np.empty((len(seeds), 2)), 0
    for middle in seeds:
        direction = _longest_way(plane, middle, least)
        length = mass = spread = 0.0
        for _ in range(5):
            ahead, behind = _reach(plane, middle, direction, least), _reach(plane, middle, -direction, least)
            middle, length = middle + direction * (ahead - behind) / 2, ahead + behind
            middle, direction, mass, spread = _centred(plane, middle, direction, length)
        # A run ends where the ink falls to half, which is a little past a corner.
        half = direction * (length - 1.6 * spread) / 2
        is_new = length > _SHORTEST_STEP and mass > 0
        for run in range(count):
            is_new &= abs(runs[run, 0] + runs[run, 1] - 2 * middle) > 3
        if is_new:
            runs[count, 0], runs[count, 1] = middle - half, middle + half
            profiles[count, 0], profiles[count, 1] = mass, spread
            count += 1
    return runs[:count], profiles[:count]


@fast_helper
def _centred(plane: Plane, middle: complex, direction: complex, length: float) -> tuple[complex, complex, float, float]:
    """The line through the middles of a run's cross-sections, and their mass and spread. Crossings count little."""
    total = first = second = offsets = slopes = masses = spreads = 1e-12
    for section in range(int(length) + 1):
        along = section - int(length) / 2
        mass = moment = square = 1e-9
        for place in range(11):
            across = (place / 5 - 1) * _ACROSS
            amount = ink_at(plane, middle + complex(along, across) * direction) * _ACROSS / 5
            mass, moment, square = mass + amount, moment + amount * across, square + amount * across * across
        offset = moment / mass
        variance = max(square / mass - offset * offset, 0.3)
        weight = variance**-6 * (0.01 + (abs(along) < length / 2 - 1.5))
        total, first, second = total + weight, first + weight * along, second + weight * along * along
        offsets, slopes = offsets + weight * offset, slopes + weight * offset * along
        masses, spreads = masses + weight * mass, spreads + weight * math.sqrt(variance)
    slope = (slopes - offsets * first / total) / (second - first * first / total + 0.5 * total)
    middle += 1j * direction * (offsets - slope * first) / total
    return middle, direction * complex(1, slope) / math.sqrt(1 + slope * slope), masses / total, spreads / total
