"""Reads a drawing as a graph of unit strokes, at whichever step and headings explain the ink best."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Complex, Float, Int

from ifs_jax.families.lsystem.discovery.growth import grow, pose_equations
from ifs_jax.families.lsystem.discovery.lines import Lines
from ifs_jax.inference.gauss_newton import damped_step

MOST_STROKES = 6000
_STEPS, _SEEDS = 7, 6
# Angles are mostly multiples of 5 degrees, even where too few runs are clear enough to show it.
_USUAL_DIRECTIONS = 36
# In pixels, between the ends of strokes in neighbouring directions. With less, short strokes can trace anything.
_LEAST_PARTING = 0.65
# A pose that moves no corner more pixels than this is settled.
_SETTLED, _MOST_REPEATS = 0.08, 3
# Where many strokes are lighter than this, they share their ink with others, and the step or the headings are wrong.
_LEAST_WEIGHT = 0.5
# Shares of the ink's squared sum that a graph leaves unexplained.
_COMPLETE, _USABLE = 0.03, 0.08
_MISSING_STROKE = 0.6


class Graph(NamedTuple):
    """Places are in steps: z lies at `origin + scale * z` in the plane. A whole turn has `full_turn` headings."""

    corners: Complex[np.ndarray, " corner"]
    # The corner at each end, and the heading from the first to the second.
    strokes: Int[np.ndarray, "stroke 3"]
    # Each stroke's ink, of which a lone line has about 1. Most programs draw a retraced stroke a little heavier.
    weights: Float[np.ndarray, " stroke"]
    full_turn: int
    origin: complex
    scale: complex
    # Of the ink's squared sum, and the most in any pixel where a line's is 1.
    unexplained: float
    strongest_left: float

    @property
    def is_complete(self) -> bool:
        return self.unexplained < _COMPLETE and self.strongest_left < _MISSING_STROKE


def trace(lines: Lines, most_work: float) -> Graph | None:
    """None if the strokes are too short or too crowded to tell apart. Work counts the pixels visited."""
    best, work = None, 0
    for full_turn, start, scale in _guesses(lines):
        # A shorter step can draw the same and more, so it must be clearly better.
        lead = 0.6 if best and abs(scale) < 0.9 * abs(best.scale) else 0.98
        if best and lead * best.unexplained < _COMPLETE / 2:
            continue
        graph, done = _grown(lines, full_turn, start, scale, most_work / 2)
        is_sound = graph and np.quantile(graph.weights, 0.05) > _LEAST_WEIGHT / 2
        if graph and is_sound and graph.unexplained < (lead * best.unexplained if best else _USABLE):
            best = graph
        work += done
        if work > most_work or (best and best.is_complete):
            break
    return best and _with_fewest_headings(best)


def _guesses(lines: Lines) -> Iterator[tuple[int, complex, complex]]:
    """A number of headings, a corner and a first step, the likeliest first."""
    counts = dict.fromkeys([*(count for count, _ in lines.direction_counts()[:1]), _USUAL_DIRECTIONS])
    guesses = [
        ((1 + place) * (1 + rank / 2) * (1 + 2 * is_usual), 2 * count, start, scale)
        for place, step in enumerate(lines.steps()[:_STEPS])
        for rank, (start, scale) in enumerate(_seeds(lines, step))
        for is_usual, count in enumerate(counts)
        if step * math.pi / count > _LEAST_PARTING
    ]
    return (guess[1:] for guess in sorted(guesses, key=lambda guess: guess[0]))


def _with_fewest_headings(graph: Graph) -> Graph:
    first = graph.strokes[0, 2]
    unit = math.gcd(graph.full_turn // 2, *(graph.strokes[:, 2] - first).tolist())
    strokes = np.column_stack([graph.strokes[:, :2], (graph.strokes[:, 2] - first) % graph.full_turn // unit])
    spin = np.exp(2j * np.pi * first / graph.full_turn)
    return graph._replace(
        corners=graph.corners / spin, strokes=strokes, full_turn=graph.full_turn // unit, scale=graph.scale * spin
    )


def _seeds(lines: Lines, step: float) -> list[tuple[complex, complex]]:
    """The start and the first step of the runs that are nearest to a whole number of steps."""
    lengths = abs(lines.spans)
    multiples = np.maximum(np.round(lengths / step), 1)
    errors, scales = abs(multiples * step - lengths), step * lines.spans / lengths
    starts = lines.runs.mean(1) - multiples * scales / 2
    return [(starts[run], scales[run]) for run in np.argsort(errors)[:_SEEDS] if errors[run] < 2]


def _grown(
    lines: Lines, full_turn: int, origin: complex, first_step: complex, most_work: float
) -> tuple[Graph | None, int]:
    """Small errors of step add up over a distance, so the graph is grown anew after each refitting of its pose."""
    plane, pen, scale, most_corners, repeats, work = lines.plane, lines.pen, first_step, 2, 0, 0
    expected = float(plane.sum()) / (pen.peak * pen.spread * math.sqrt(2 * math.pi) * abs(first_step))
    while (
        expected < MOST_STROKES
        and most_corners < 8 * expected + 20
        and abs(scale - first_step) < 1 + 0.15 * abs(first_step)
    ):
        corners, strokes, rest, is_finished, done = grow(plane, pen, full_turn, origin, scale, most_corners)
        links, weights = strokes.links[strokes.is_alive], strokes.weights[strokes.is_alive]
        work += done
        if not len(links) or work > most_work:
            break
        normal, pull = pose_equations(corners, strokes, rest, pen, scale / abs(scale))
        change = damped_step(normal, pull, 0.03 * normal[:2, :2].trace() / len(links)).view(complex)
        moved = abs(change[0] + change[1] * corners[links[:, 1]]).max()
        if is_finished and (moved < _SETTLED or repeats == _MOST_REPEATS):
            unexplained = float(np.square(rest).sum() / np.square(plane).sum())
            left = float(rest.max()) / pen.peak
            return Graph(corners, links, weights, full_turn, origin, scale, unexplained, left), work
        if most_corners > 15 and np.quantile(weights, 0.3) < _LEAST_WEIGHT:
            break
        origin, scale = origin + complex(change[0]), scale + complex(change[1])
        is_held = is_finished or (moved > 3 * _SETTLED and repeats < _MOST_REPEATS)
        most_corners, repeats = (most_corners, repeats + 1) if is_held else (2 * most_corners, 0)
    return None, work
