"""Fits fewer and fewer candidate L-systems at higher and higher resolution."""

import contextlib
import dataclasses
from collections.abc import Iterable, Sequence

from ifs_jax.errors import InputError
from ifs_jax.families.lsystem.search.fit import Fit
from ifs_jax.families.lsystem.search.fitter import Fitter
from ifs_jax.families.lsystem.search.verdict import compare, same_figure
from ifs_jax.families.lsystem.system import MAX_ITERATIONS, LSystem
from ifs_jax.inference.answer import Finding
from ifs_jax.parallel import thread_map

_MOST_STROKES = 300_000
# Below this score at the middle level, nothing that finer fitting does can make a match.
_HOPELESS = 0.7
_POOR = 0.1
_CLIMBS = 4


def finalists(
    fitter: Fitter, starts: Sequence[Fit], count: int, standard: Fit | None = None, least_score: float = -1
) -> list[Fit]:
    """The best fits, in full. None if at the middle level all are far behind `standard`, or under `least_score`."""
    ink, fits = fitter.ink, ranked(thread_map(fitter.roughly, starts))
    leaders = [fit for fit in fits[: count // 5] if fit.misfit < 5 * fits[0].misfit + 0.04]
    # Figures with one outline are alike from afar, so those just behind get a look at their texture too.
    behind = [fit for fit in fits[count // 5 : count // 2] if fit.misfit < 5 * fits[0].misfit + 0.01]
    fits = ranked([*thread_map(fitter.closely, leaders), *thread_map(lambda fit: fitter.middle.refine(fit, 1), behind)])
    if fits[0].score < least_score or (standard and fits[0].misfit > 1.2 * standard.misfit + 0.005):
        return []
    if ink.is_solid_shape or (fits[0].score < _HOPELESS and (ink.is_filled or not ink.is_dense)):
        return [fitter.fine.refine(fits[0], 1)]
    fits = ranked(thread_map(lambda fit: fitter.fine.refine(fit, 1), _contenders(fits, count // 8)))
    fits = ranked(thread_map(fitter.exactly, _contenders(fits, count // 20)))
    # Any dense drawing scores well on the outline of a photograph.
    if ink.is_filled and compare(ink, fits[0]).detail < _HOPELESS:
        return fits
    return _climb_iterations(fitter, fits)


def _contenders(fits: list[Fit], count: int) -> list[Fit]:
    return [fit for fit in fits[: max(count, 1)] if _within_reach(fit, fits[0])]


def judged(fitter: Fitter, fits: list[Fit]) -> Finding:
    """Of the descriptions of the best figure, the answer is the one nearest a named entry."""
    best = fits[0]
    plainer = (fit for fit in fits if fit.prior_cost < best.prior_cost and fit.misfit < 1.2 * best.misfit + 0.002)
    plainer = (fit for fit in plainer if fit.is_stretched <= best.is_stretched)
    best = min(
        (fit for fit in plainer if same_figure(fitter.ink, best, fit)), key=lambda fit: fit.prior_cost, default=best
    )
    return fitter.finding(
        [fitter.with_round_angle(fitter.unstretched(best)), *(fit for fit in fits if fit is not best)]
    )


def _within_reach(fit: Fit, leader: Fit) -> bool:
    """Whether finer fitting could put `fit` ahead."""
    return fit.misfit < min(3 * leader.misfit + 0.015, leader.misfit + 0.12)


def ranked(fits: Iterable[Fit], count: int | None = None) -> list[Fit]:
    """From the best down. Fits with the very same score are the same drawing, and the plainest stands for them."""
    distinct: dict[float, Fit] = {}
    for fit in sorted(fits, key=lambda fit: fit.prior_cost):
        distinct.setdefault(round(fit.score, 6), fit)
    return sorted(distinct.values(), key=lambda fit: fit.misfit)[:count]


def _climb_iterations(fitter: Fitter, fits: list[Fit]) -> list[Fit]:
    """Tries the iteration counts beside the best fit's, which coarse levels cannot tell apart."""

    def key(system: LSystem) -> tuple:
        return system.axiom, system.rules, system.draw, round(system.angle), system.iterations

    tried = {key(fit.system) for fit in fits}
    for _ in range(_CLIMBS):
        leader = fits[0]
        # A dense figure's iterations all have one signature, so a poor fit may be far from the right count. More
        # strokes only smear a poor fit, and slowly.
        is_poor = leader.misfit > _POOR
        fewer, most = 10 if is_poor and fitter.ink.is_dense else 2, _MOST_STROKES // (10 if is_poor else 1)
        others = [system for system in neighbours(leader.system, fewer, most) if key(system) not in tried]
        tried.update(map(key, others))
        standard = fitter.middle.refine(leader, 0)
        hopeful = [fit for fit in thread_map(fitter.from_scratch, others) if _within_reach(fit, standard)]
        hopeful = [dataclasses.replace(fit, prior_cost=leader.prior_cost) for fit in hopeful]
        fits = ranked([*fits, *thread_map(fitter.exactly, hopeful)])
        if fits[0] is leader:
            break
    return fits


def neighbours(system: LSystem, fewer: int = 2, most_strokes: int = _MOST_STROKES) -> list[LSystem]:
    """The system at up to two iterations more and some fewer, where that can be drawn."""
    found = []
    for count in (system.iterations + change for change in (*range(-fewer, 0), 1, 2)):
        if 0 <= count <= MAX_ITERATIONS and 0 < system.turtle.sizes(count)[-1, 0] <= most_strokes:
            neighbour = dataclasses.replace(system, iterations=count)
            with contextlib.suppress(InputError):
                neighbour.strokes()
                found.append(neighbour)
    return found
