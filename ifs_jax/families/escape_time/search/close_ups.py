"""The searches for close-ups of z^2 + c that the atlas does not hold, and for other places that draw the same."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from ifs_jax.families.escape_time.formulas import QUADRATIC
from ifs_jax.families.escape_time.search import atlas, finishing, view
from ifs_jax.families.escape_time.search.descent import Descent
from ifs_jax.families.escape_time.search.evolution import Evolution
from ifs_jax.families.escape_time.search.finishing import Lead
from ifs_jax.families.escape_time.search.locating import HOPELESS, Locator
from ifs_jax.families.escape_time.search.misfit import Misfit
from ifs_jax.families.escape_time.search.objectives import Objectives
from ifs_jax.families.escape_time.search.target import Target
from ifs_jax.families.escape_time.search.view import Vectors
from ifs_jax.families.escape_time.system import EscapeTime, Mandelbrot
from ifs_jax.inference.answer import Finding

TURNS = 12
# The tiles of a sweep, and its levels at first and at most. The last is fine enough for a million times.
_TILES, _FIRST_LEVELS, _MOST_LEVELS = 192, 3, 9
# Another place draws the picture as well if it leaves no more than this much more of the colours unexplained.
_AS_GOOD = 0.01
_STEPS_UP = 4
# A relative may take this many steps more.
_SPARE_STEPS = 64


def in_plane(locator: Locator, seeds: Callable[[], Vectors]) -> Iterator[Lead | None]:
    """Without end, it surveys more tiles, and breeds the views in them that are most like the picture."""
    chart, query = atlas.chart(QUADRATIC, True), locator.query(TURNS)
    if not len(query.codes):
        return
    descent = Descent(chart, query, locator.likeness(chart, TURNS), locator.target.tally)
    for sweep in itertools.count():
        # Each starts afresh, since one population soon holds only the kin of its best.
        evolution = _evolution(locator)
        if not sweep:
            evolution.admit(evolution.relatives(seeds(), True))
        evolution.admit(locator.starts(chart, 1360, TURNS)[0])
        evolution.admit(locator.starts(chart, 680 if sweep else 2720)[0])
        yield from _bred(locator, evolution)
        if len(evolution.vectors):
            descent.favour(view.centres(evolution.vectors)[0], 1.2 * HOPELESS - evolution.best.misfit)
        levels = min(_FIRST_LEVELS + sweep, _MOST_LEVELS)
        chart = descent.swept(_TILES // levels, levels)


def in_julia_sets(locator: Locator, seeds: Callable[[], Vectors]) -> Iterator[Lead | None]:
    """Starts come from other searches, from whole Julia sets, and from the Mandelbrot set.

    About c, that looks like the Julia set of c.
    """
    plane, sets = (locator.starts(atlas.chart(QUADRATIC, each), 2720, TURNS)[0] for each in (True, False))
    plane = view.as_julia_sets(plane)
    while len(plane):
        evolution = _evolution(locator)
        evolution.admit(evolution.relatives(seeds(), False))
        for starts in (sets, plane):
            evolution.admit(starts[locator.rng.random(len(starts)) < 0.5])
        yield from _bred(locator, evolution)


def converted(target: Target, system: EscapeTime) -> Iterator[Lead | None]:
    """Julia sets that look like this view of the Mandelbrot set, or the reverse."""
    from_plane = isinstance(system, Mandelbrot)
    evolution = _evolution(locator := Locator(target, not from_plane))
    evolution.admit(starts := evolution.relatives(view.of_close_up(system), from_plane))
    if len(evolution.vectors) and evolution.best.misfit < HOPELESS / 2:
        evolution.evolve(1)
        lead = locator.lead(locator.polished(evolution.vectors, QUADRATIC))
        if lead and lead.sharpness > finishing.LEAST_SHARPNESS:
            yield (lead.best.misfit > finishing.EXACT and _closer(locator, lead, starts)) or lead


def shallowest(target: Target, match: Finding, passes: Callable[[Finding], bool]) -> Finding:
    """The shallowest place that draws the picture as well as this match does, and that `passes` the verdict."""
    assert isinstance(match.system, Mandelbrot)
    locator, has_look_alikes = Locator(target, True), False
    if not (lead := locator.lead(locator.polished(view.of_close_up(match.system), QUADRATIC))):
        return match
    objectives, best = _by_colour(locator, lead), lead.best.vector[None]
    allowed = (objectives.middle(best) + objectives.close(best))[0] / 2 + _AS_GOOD
    for is_shallower in (False, *[True] * _STEPS_UP):
        others = (evolution := _evolution(locator, objectives)).relatives(best, True)
        is_elsewhere = abs(view.centres(others) - view.centres(best)) > np.exp(-best[0, view.ZOOM])
        evolution.admit(
            others[is_elsewhere & (others[:, view.ZOOM] < best[0, view.ZOOM] - 0.2 if is_shallower else True)]
        )
        if not len(good := evolution.vectors[evolution.misfits < allowed]):
            break
        has_look_alikes = True
        best = good[[good[:, view.ZOOM].argmin()]] if is_shallower else best
    if best[0, view.ZOOM] < np.log(match.system.zoom) - 0.1:
        other = finishing.finish(target, lead._replace(best=lead.best._replace(vector=best[0])), locator.rng)
        match = other if other.matches and passes(other) else match
    return match._replace(system=match.system.with_fields(location="one of many")) if has_look_alikes else match


def _evolution(locator: Locator, by_colour: Objectives | None = None) -> Evolution:
    """It compares directions unless it is given colours, whose basins are narrower."""
    objectives, step = (by_colour, 0.004) if by_colour else (locator.objectives(QUADRATIC), 0.02)
    return Evolution(objectives, locator.mandelbrot, locator.target.tally, locator.rng, step)


def _by_colour(locator: Locator, lead: Lead) -> Objectives:
    close = lead.misfit.but(depth=lead.misfit.depth + _SPARE_STEPS, blended=False)
    samples = (locator.target.sample(count, 0.01, close.depth, locator.rng) for count in (256, 1024))
    rough, middle = (close.but(points=each.points, features=each.features) for each in samples)
    return Objectives(rough, middle, close)


def _bred(locator: Locator, evolution: Evolution) -> Iterator[Lead | None]:
    """The nearer a population is to the best so far, the more patience it earns."""
    if not len(evolution.vectors):
        yield None
        return
    evolution.evolve(1)
    if evolution.best.misfit < 1.15 * locator.record:
        evolution.evolve(4)
    locator.record = min(locator.record, evolution.best.misfit)
    yield (lead := locator.lead(locator.polished(evolution.vectors, QUADRATIC)))
    if lead and lead.sharpness > finishing.LEAST_SHARPNESS:
        yield _closer(locator, lead, evolution.vectors)


def _closer(locator: Locator, lead: Lead, others: Vectors) -> Lead | None:
    """Among near look-alikes, colours tell the truest where directions cannot."""
    evolution = _evolution(locator, objectives := _by_colour(locator, lead))
    evolution.admit(lead.best.vector[None])
    before, others = evolution.best.misfit, others.copy()
    others[:, view.RADIUS] = lead.best.vector[view.RADIUS]
    evolution.admit(others)
    evolution.evolve(2)
    if evolution.best.misfit >= 0.9 * before:
        return None
    assert isinstance(objectives.close, Misfit)
    return finishing.develop(locator.target, objectives.close, evolution.best, 0.003, True)
