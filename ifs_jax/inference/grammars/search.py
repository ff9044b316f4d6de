"""Seeks a new grammar in two ways by turns: deduced from the strokes where they show, and bred from the shape."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from tqdm import tqdm

from ifs_jax.inference.answer import Finding
from ifs_jax.inference.effort import DEEP, Effort
from ifs_jax.inference.grammars.deduction import Deducer
from ifs_jax.inference.grammars.evolution import Population
from ifs_jax.inference.grammars.graph import Graph, trace
from ifs_jax.inference.grammars.likeness import target_of
from ifs_jax.inference.grammars.lines import Lines, measure
from ifs_jax.inference.grammars.shortening import plain, shortened, symbol_count
from ifs_jax.inference.lsystem.contest import finalists, judged, ranked
from ifs_jax.inference.lsystem.fit import Fit
from ifs_jax.inference.lsystem.fitter import Fitter
from ifs_jax.inference.lsystem.ink import Ink
from ifs_jax.inference.lsystem.verdict import LEAST_DETAIL, SMALLEST_DIAMETER
from ifs_jax.parallel import thread_map
from ifs_jax.systems import LSystem

_USUAL_ANGLES = (*[90.0] * 6, *[60.0] * 5, 72.0, 72.0, 120.0, 120.0, 45.0, 36.0, 30.0)
# In log odds a run.
_CLEAR_DIRECTIONS = 1.0
_REDRAWN, _REDRAWN_A_NICHE = 24, 3
# As `finalists` counts them, so that most of those redrawn get a close look.
_CONTEST_SIZE = 60
# The best of a million grammars comes closer by chance than the best of a catalogue, above all in few pixels.
_SMALL, _LEAST_SCORE_IF_SMALL = 350, 0.96
# A misfit that may be a match, and how many shorter grammars then get a second look.
_NEARLY, _SHORTER_RIVALS = 0.05, 5

# The share of a method's work that is done, and new fits at full resolution.
Step = tuple[float, list[Fit]]


def discover(ink: Ink, suggestions: Sequence[LSystem], effort: Effort) -> Iterator[Finding]:
    """Ever better findings, up to a match. `suggestions` are grammars that may be near the answer."""
    if ink.diameter < SMALLEST_DIAMETER:
        return
    fitter, lines = Fitter(ink), measure(ink)
    graph = trace(lines, effort.tracing_work)
    methods = {
        _bred(
            fitter, Population(target_of(ink), _angles(lines, graph), map(plain, suggestions)), effort.grammar_rounds
        ): 1e-3
    }
    if graph:
        methods[_deduced(fitter, lines, graph, effort.deduction_work)] = 0.0
    fits: list[Fit] = []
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
                finding = finding._replace(matches=finding.matches and finding.score >= least_score)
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
            fit = fitter.fine.weighed(
                _ranked_by_length(shortened(Fit(found.system, found.pose.magnified(1 / lines.factor))))
            )
            yield done, [fitter.exactly(fit)]


def _bred(fitter: Fitter, population: Population, rounds: int) -> Iterator[Step]:
    seen: set[float] = set()
    standard, lowest, waited = None, float("inf"), 0
    for done in range(1, rounds + 1):
        population.breed()
        waited += 1
        # Redrawing costs as much as a round, so it waits until the leader has stopped improving.
        is_settled, lowest = population.lowest_cost > 0.9 * lowest, population.lowest_cost
        if not (done == rounds or (is_settled and waited > done / 4)):
            yield done / rounds, []
            continue
        waited = 0
        starts: list[Fit] = []
        for each in population.leaders(_REDRAWN_A_NICHE):
            if len(starts) == _REDRAWN or each.cost > 2 * lowest + 0.01:
                break
            if each.figure not in seen:
                seen.add(each.figure)
                fit = population.fit_of(each)
                starts.append(_ranked_by_length(dataclasses.replace(fit, system=plain(fit.system))))
        fits = finalists(fitter, starts, _CONTEST_SIZE, standard) if starts else []
        if fits:
            fits = [_ranked_by_length(shortened(fit)) for fit in fits[:3]] + fits[3:]
            if fits[0].misfit < _NEARLY:
                fits = ranked([*fits, *_shorter_rivals(fitter, population, fits[0])])
            leader_fit = fitter.middle.refine(fits[0], 0)
            standard = min(standard or leader_fit, leader_fit, key=lambda fit: fit.misfit)
            population.suggest(fit.system for fit in fits[:2])
        yield done / rounds, fits


def _shorter_rivals(fitter: Fitter, population: Population, leader: Fit) -> list[Fit]:
    """Shorter grammars, drawn with as many strokes as the leader. At another depth they may have seemed worse."""
    wanted, forms = len(leader.system.strokes()), []
    for each in itertools.islice(population.leaders(_REDRAWN_A_NICHE), 4 * _REDRAWN):
        system = plain(population.fit_of(each).system)
        if each.cost < 2 * population.lowest_cost and symbol_count(system) < symbol_count(leader.system):
            ratios = system.turtle.sizes(system.iterations + 4)[:, 0] / wanted
            counts = np.flatnonzero((ratios > 0.45) & (ratios < 1.5))[-1:]
            forms += [dataclasses.replace(system, iterations=int(count)) for count in counts]
    standard = fitter.middle.refine(leader, 0)
    fits = thread_map(fitter.from_scratch, sorted(forms, key=symbol_count)[:_SHORTER_RIVALS])
    close = (fit for fit in fits if fit.misfit < 1.5 * standard.misfit + 0.005)
    return [_ranked_by_length(shortened(fitter.exactly(fit))) for fit in close]


def _ranked_by_length(fit: Fit) -> Fit:
    return dataclasses.replace(fit, remoteness=4 + symbol_count(fit.system))
