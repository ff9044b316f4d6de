"""Seeks a new grammar in two ways by turns: deduced from the strokes where they show, and bred from the shape."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ifs_jax.families.lsystem.discovery.deduction import Deducer
from ifs_jax.families.lsystem.discovery.evolution import Population
from ifs_jax.families.lsystem.discovery.graph import Graph, trace
from ifs_jax.families.lsystem.discovery.likeness import target_of
from ifs_jax.families.lsystem.discovery.lines import Lines, measure
from ifs_jax.families.lsystem.discovery.redrawing import Redrawer
from ifs_jax.families.lsystem.discovery.shortening import plain_system, shortened
from ifs_jax.families.lsystem.search.cascade import judged, ranked
from ifs_jax.families.lsystem.search.fit import Fit
from ifs_jax.families.lsystem.search.fitter import Fitter
from ifs_jax.families.lsystem.search.verdict import LEAST_DETAIL, SMALLEST_DIAMETER
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.inference.scheduler import Step

_USUAL_ANGLES = (*[90.0] * 6, *[60.0] * 5, 72.0, 72.0, 120.0, 120.0, 45.0, 36.0, 30.0)
# In log odds a run.
_CLEAR_DIRECTIONS = 1.0
# In pixels. No attractor or Julia set is made wholly of strokes this long.
_PLAIN_STEP = 8
# The best of a million grammars comes closer by chance than the best of a catalogue, above all in few pixels.
_SMALL, _LEAST_SCORE_IF_SMALL = 350, 0.96

# What it costs to breed one round, and to visit a pixel in tracing or try a skeleton in deducing.
_ROUND_COST, _TRACING_COST, _DEDUCING_COST = 0.4, 5e-10, 3e-8


class Limits(NamedTuple):
    """How many rounds are bred, pixels visited in tracing, and skeletons tried in deducing."""

    rounds: int
    tracing: float
    deducing: float


USUAL, WIDE = Limits(3, 2e8, 2e7), Limits(32, 1e9, 6e8)


class _Headway(NamedTuple):
    """The share of a method's work that is done, the cost of its last part, and new fits at full resolution."""

    done: float
    cost: float
    fits: list[Fit]


def discover(fitter: Fitter, suggestions: Sequence[LSystem], limits: Limits) -> Iterator[Step]:
    """Ever better findings, up to a match. `suggestions` are grammars that may be near the answer."""
    if (ink := fitter.ink).diameter < SMALLEST_DIAMETER:
        return
    graph = trace(lines := measure(ink), limits.tracing)
    shows_strokes = graph is not None and graph.is_complete and abs(graph.scale) > _PLAIN_STEP
    yield Step(_TRACING_COST * limits.tracing, settles=shows_strokes)
    population = Population(target_of(ink), _angles(lines, graph), map(plain_system, suggestions))
    # The share of each method's work that is done. The one that is behind goes next.
    methods = {_bred(fitter, population, limits.rounds): 1e-3}
    if graph:
        methods[_deduced(fitter, lines, graph, limits.deducing)] = 0.0
    fits: list[Fit] = []
    least_score = _LEAST_SCORE_IF_SMALL if ink.diameter < _SMALL else LEAST_DETAIL
    while methods:
        method, finding = min(methods, key=methods.__getitem__), None
        methods[method], cost, news = next(method, _Headway(1.0, 0.0, []))
        if methods[method] >= 1:
            del methods[method]
        if news and (not fits or news[0].misfit < 1.2 * fits[0].misfit):
            finding = judged(fitter, fits := ranked([*news, *fits]))
            finding = finding._replace(matches=finding.matches and finding.score >= least_score)
        yield Step(cost + ink.tally.take(), finding)


def _angles(lines: Lines, graph: Graph | None) -> list[float]:
    """Multiples of a measured angle are tried as often as all the usual ones together."""
    counts = [count for count, odds in lines.direction_counts()[:1] if odds > _CLEAR_DIRECTIONS]
    counts = [graph.full_turn // 2] if graph else counts
    measured = [180 * multiple / count for count in counts for multiple in range(1, count)]
    return [*_USUAL_ANGLES, *measured * max(len(_USUAL_ANGLES) // max(len(measured), 1), 1)]


def _deduced(fitter: Fitter, lines: Lines, graph: Graph, most_work: float) -> Iterator[_Headway]:
    before = 0.0
    for done, found in Deducer(graph).deduce(most_work):
        if found is None:
            # Deduction mostly succeeds early or not at all, so it is made to run ahead.
            yield _Headway(done**2, (done - before) * most_work * _DEDUCING_COST, [])
            before = done
        else:
            fit = shortened(Fit(found.system, found.pose.magnified(1 / lines.factor)))
            yield _Headway(done, 0.0, [fitter.exactly(fitter.fine.weighed(fit))])


def _bred(fitter: Fitter, population: Population, rounds: int) -> Iterator[_Headway]:
    redrawer, lowest, waited = Redrawer(fitter, population), math.inf, 0
    for done in range(1, rounds + 1):
        population.breed()
        # Redrawing costs as much as a round, so it waits until the leader has stopped improving.
        is_settled, lowest, waited = population.lowest_cost > 0.9 * lowest, population.lowest_cost, waited + 1
        fits = []
        if done == rounds or (is_settled and waited > done / 4):
            fits, waited = redrawer.new_fits(), 0
            population.suggest(fit.system for fit in fits[:2])
        yield _Headway(done / rounds, _ROUND_COST, fits)
