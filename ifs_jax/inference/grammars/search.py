"""Seeks a new grammar in two ways by turns: deduced from the strokes where they show, and bred from the shape."""

import math
from collections.abc import Iterator, Sequence

from tqdm import tqdm

from ifs_jax.inference.allowance import charge
from ifs_jax.inference.answer import Finding
from ifs_jax.inference.effort import DEEP, Effort
from ifs_jax.inference.grammars.deduction import Deducer
from ifs_jax.inference.grammars.evolution import Population
from ifs_jax.inference.grammars.graph import Graph, trace
from ifs_jax.inference.grammars.likeness import target_of
from ifs_jax.inference.grammars.lines import Lines, measure
from ifs_jax.inference.grammars.redrawing import Redrawer
from ifs_jax.inference.grammars.shortening import plain_system, shortened
from ifs_jax.inference.lsystem.contest import judged, ranked
from ifs_jax.inference.lsystem.fit import Fit
from ifs_jax.inference.lsystem.fitter import Fitter
from ifs_jax.inference.lsystem.ink import Ink
from ifs_jax.inference.lsystem.verdict import LEAST_DETAIL, SMALLEST_DIAMETER
from ifs_jax.systems import LSystem

_USUAL_ANGLES = (*[90.0] * 6, *[60.0] * 5, 72.0, 72.0, 120.0, 120.0, 45.0, 36.0, 30.0)
# In log odds a run.
_CLEAR_DIRECTIONS = 1.0
# In pixels. No attractor or Julia set is made wholly of strokes this long.
_PLAIN_STEP = 8
# The best of a million grammars comes closer by chance than the best of a catalogue, above all in few pixels.
_SMALL, _LEAST_SCORE_IF_SMALL = 350, 0.96

# The share of a method's work that is done, and new fits at full resolution.
Step = tuple[float, list[Fit]]


def discover(ink: Ink, suggestions: Sequence[LSystem], effort: Effort) -> Iterator[Finding]:
    """Ever better findings, up to a match. `suggestions` are grammars that may be near the answer."""
    if ink.diameter < SMALLEST_DIAMETER:
        return
    fitter, lines = Fitter(ink), measure(ink)
    graph = trace(lines, effort.tracing_work)
    population = Population(target_of(ink), _angles(lines, graph), map(plain_system, suggestions))
    # The share of each method's work that is done. The one that is behind goes next.
    methods = {_bred(fitter, population, effort.grammar_rounds): 1e-3}
    if graph:
        methods[_deduced(fitter, lines, graph, effort.deduction_work)] = 0.0
    fits: list[Fit] = []
    shows_strokes = graph is not None and graph.is_complete and abs(graph.scale) > _PLAIN_STEP
    least_score = _LEAST_SCORE_IF_SMALL if ink.diameter < _SMALL else LEAST_DETAIL
    with _progress_bar(len(methods), effort is DEEP) as bar:
        while methods:
            method = min(methods, key=methods.__getitem__)
            done, news = next(method, (1.0, []))
            bar.update(done - methods[method])
            methods[method] = done
            if done >= 1:
                del methods[method]
            if news and (not fits or news[0].misfit < 1.2 * fits[0].misfit):
                fits = ranked([*news, *fits])
                finding = judged(fitter, fits)
                matches = finding.matches and finding.score >= least_score
                finding = finding._replace(matches=matches, settles_family=shows_strokes)
                bar.set_postfix_str(f"best score {finding.score:.3f}", refresh=False)
                if finding.matches:
                    bar.close()
                yield finding


def _progress_bar(total: int, is_shown: bool) -> tqdm:
    layout = "New grammars: {percentage:3.0f}%|{bar:20}| {elapsed}{postfix}"
    return tqdm(total=total, disable=not is_shown, leave=False, mininterval=1, miniters=0, bar_format=layout)


def _angles(lines: Lines, graph: Graph | None) -> list[float]:
    """Multiples of a measured angle are tried as often as all the usual ones together."""
    counts = [count for count, odds in lines.direction_counts()[:1] if odds > _CLEAR_DIRECTIONS]
    counts = [graph.full_turn // 2] if graph else counts
    measured = [180 * multiple / count for count in counts for multiple in range(1, count)]
    return [*_USUAL_ANGLES, *measured * max(len(_USUAL_ANGLES) // max(len(measured), 1), 1)]


def _deduced(fitter: Fitter, lines: Lines, graph: Graph, most_work: float) -> Iterator[Step]:
    for done, found in Deducer(graph).deduce(most_work):
        if found is None:
            # Deduction mostly succeeds early or not at all, so it is made to run ahead.
            yield done**2, []
        else:
            fit = shortened(Fit(found.system, found.pose.magnified(1 / lines.factor)))
            yield done, [fitter.exactly(fitter.fine.weighed(fit))]


def _bred(fitter: Fitter, population: Population, rounds: int) -> Iterator[Step]:
    redrawer, lowest, waited = Redrawer(fitter, population), math.inf, 0
    for done in range(1, rounds + 1):
        population.breed()
        charge(4e8)
        # Redrawing costs as much as a round, so it waits until the leader has stopped improving.
        is_settled, lowest, waited = population.lowest_cost > 0.9 * lowest, population.lowest_cost, waited + 1
        fits = []
        if done == rounds or (is_settled and waited > done / 4):
            fits, waited = redrawer.new_fits(), 0
            population.suggest(fit.system for fit in fits[:2])
        yield done / rounds, fits
