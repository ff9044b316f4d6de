"""From a promising candidate to a finding: a close fit, a plain view, and the verdict."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ifs_jax.families.escape_time.formulas import QUADRATIC
from ifs_jax.families.escape_time.search import starts, verdict, view
from ifs_jax.families.escape_time.search.colouring import (
    best_colouring,
    deep_enough,
    with_best_blending,
    with_best_smoothing,
)
from ifs_jax.families.escape_time.search.halving import successive_halving
from ifs_jax.families.escape_time.search.misfit import Misfit
from ifs_jax.families.escape_time.search.palette import coloured
from ifs_jax.families.escape_time.search.refine import Loss, ViewFit, refine
from ifs_jax.families.escape_time.search.target import Target
from ifs_jax.families.escape_time.system import C_TOLERANCE, Julia, decimals
from ifs_jax.inference.answer import Finding

# A misfit this small leaves nothing for a wider search to find.
EXACT = 0.008
# Above this, a look-alike nearby may be the true c.
_NO_LOOK_ALIKE = 0.03
_POOR = 0.3
_MOST_RIVALS, _MOST_REPEATS = 24, 4
_LINGERING = 25
# Further from the cusp, one step more through the gate makes a plainly different set.
_CUSP, _NEAR_CUSP = 0.25, 0.06
# Beside the best misfit: that of other turn counts beyond the tolerance on c, and within it, where they differ least.
_CLEARLY_WORSE, _FAR_WORSE = 1.2, 1.6
_MOST_TURNS = 12
# The cost of reading the colours and of the verdict, in steps of an orbit for each channel of a pixel.
_STEPS_TO_JUDGE = 4000
# Where the picture barely settles c, a poor fit is often a stretched view of another c.
_LEAST_DETAIL_IF_LOOSE = 0.85
# A lead less sharp than this is no match.
LEAST_SHARPNESS = 0.12


class Lead(NamedTuple):
    """A candidate with the kind of colouring that suits it."""

    best: ViewFit
    misfit: Misfit
    sharpness: float


def develop(target: Target, close: Misfit, best: ViewFit, step: float = 0.006, is_held: bool = False) -> Lead:
    """With `is_held`, the entries that were not free stay as they are until the last fit."""
    free = view.movable(close.mandelbrot, close.formula, (*view.ANY, view.RADIUS))
    close, best = best_colouring(target, deep_enough(close, best), best)
    best = refine(close, best.vector, (*best.free, view.RADIUS) if is_held else free, step, 30)
    close, best = best_colouring(target, deep_enough(close, best), best)
    close = with_best_blending(close, best)
    if is_held and not close.mandelbrot and close.formula is not QUADRATIC and best.misfit > _POOR / 2:
        deeper = close.but(depth=max(close.depth, 64))
        rival = min(
            _look_alikes(target, deeper, best, np.random.default_rng(0), spread=2), key=lambda each: each.misfit
        )
        if rival.misfit < best.misfit:
            close, best = deep_enough(deeper, rival), best._replace(vector=rival.vector)
    # Dense detail has a narrow basin, which is entered a little at a time.
    for _ in range(_MOST_REPEATS * is_held):
        before, best = close(best.vector[None])[0], refine(close, best.vector, best.free, step / 3, 20)
        if best.misfit > 0.95 * before or best.misfit < _NO_LOOK_ALIKE:
            break
    best = refine(close, best.vector, free, step / 4 if is_held else step / 2, 20 if is_held else 40)
    return Lead(best, close, verdict.sharpness(close, best, target.unit))


def finish(target: Target, lead: Lead, rng: np.random.Generator) -> Finding:
    sharp, best = with_best_smoothing(target, lead.misfit, lead.best, rng)
    # Blended pixels take four times the work each.
    if not sharp.blended:
        pixels = target.sample(4096, 0, sharp.depth, rng)
        sharp = sharp.but(points=pixels.points, features=pixels.features)
    sharp = deep_enough(sharp, best)
    best = refine(sharp, best.vector, best.free, 7e-4, 50)
    rivals: list[ViewFit] = []
    has_rivals = not sharp.mandelbrot and sharp.formula is QUADRATIC and sharp.measure != "dust"
    turned: list[ViewFit] = []
    if has_rivals and best.misfit > EXACT and abs(view.pair(best.vector, view.REAL) - _CUSP) < _NEAR_CUSP:
        best, *turned = sorted([best, *_other_turns(sharp, best)], key=lambda candidate: candidate.misfit)
        best = refine(sharp, best.vector, best.free, 3e-4, 40)
    if has_rivals and best.misfit > _NO_LOOK_ALIKE and _escapes_slowly(best):
        sharp = sharp.but(depth=max(sharp.depth, 256))
        best, misses = refine(sharp, best.vector, best.free, 1, generations=0), 0
        # The poorer the fit, the likelier that a better spiral was overlooked.
        while misses < (3 if best.misfit > _POOR else 1) and len(rivals) < _MOST_RIVALS:
            found = _look_alikes(target, sharp, best, rng)
            winner, rivals = min(found, key=lambda rival: rival.misfit), [*rivals, *found, best]
            if winner.misfit < 0.97 * best.misfit:
                best = refine(sharp, winner.vector, best.free, 5e-4, 50)
            else:
                misses += 1
    finding = conclude(target, sharp, _simplified(sharp, best), rivals)
    return _with_turns_open(finding, best, turned, sharp) if turned else finding


def _with_turns_open(finding: Finding, best: ViewFit, turned: Sequence[ViewFit], sharp: Misfit) -> Finding:
    """Spirals of other turn counts differ little, and are hard to fit. Unless all are far worse, the count is open."""
    if not (isinstance(system := finding.system, Julia) and system.c_error):
        return finding
    vectors = np.array([each.vector for each in turned])
    gaps, ratios = abs(view.pair(vectors - best.vector, view.REAL)), sharp(vectors) / best.misfit
    is_far = gaps > verdict.RIVAL_DISTANCE
    if (is_far & (ratios < _CLEARLY_WORSE)).any():
        return finding._replace(system=system.with_fields(c_error=None), matches=False)
    is_open = (~is_far & (gaps > system.c_error) & (ratios < _FAR_WORSE)).any()
    return finding._replace(system=system.with_fields(c_error=C_TOLERANCE)) if is_open else finding


def _escapes_slowly(candidate: ViewFit) -> bool:
    """Whether z = 0 lingers. Then sets a few thousandths apart differ only by a turn in each spiral."""
    return bool(Julia(complex(*candidate.vector[:2]), _LINGERING, centre=0j).counts(1, 1)[0, 0] == _LINGERING)


def _look_alikes(
    target: Target, sharp: Misfit, best: ViewFit, rng: np.random.Generator, spread: float = 1
) -> list[ViewFit]:
    """The best other fits with c nearby, and the same view."""
    candidates = starts.starts_near(8192, best.vector, spread, rng)
    for count, survivors, winners in ((128, 96, 24), (512, 12, 3)):
        pixels = target.sample(count, 0.01, sharp.depth, rng)
        quick = sharp.but(points=pixels.points, features=pixels.features, blended=False)
        candidates = successive_halving(quick, candidates, survivors, winners, rng, step=3e-4)
    vectors, _ = candidates
    return [refine(sharp, vector, view.UPRIGHT, 6e-4, 12) for vector in vectors]


def _other_turns(sharp: Misfit, best: ViewFit) -> Iterator[ViewFit]:
    """Fits with ever more turns in each spiral, and ever fewer, for as long as they are near the best.

    Random starts seldom hit their narrow basins. Each starts from the last, since a wrong c bends the view its own way.
    """
    for steps in (1, -1):
        last, failures = best, 0
        for _ in range(_MOST_TURNS):
            last = refine(sharp, (start := starts.same_phase(last.vector, steps)).copy(), best.free, 4e-4, 20)
            # A wrong count of turns is partly made up for by a stretch, which the right one does without.
            if 0.003 < abs(start[view.STRETCH]) < 0.05:
                start[view.ZOOM], start[view.STRETCH] = start[view.ZOOM] + start[view.STRETCH] / 2, 0
                start[view.ROTATION] = _upright(start[view.ROTATION])
                last = min(last, refine(sharp, start, best.free, 4e-4, 20), key=lambda candidate: candidate.misfit)
            yield last
            best = min(best, last, key=lambda candidate: candidate.misfit)
            failures = failures + 1 if last.misfit > _FAR_WORSE * best.misfit else 0
            if failures == 2 or abs(view.pair(last.vector - best.vector, view.REAL)) > verdict.RIVAL_DISTANCE:
                break


def _upright(turn: float) -> float:
    """The nearest multiple of a right angle, if that is very near."""
    plain = round(turn / (np.pi / 2)) * np.pi / 2
    return plain if abs(turn - plain) < 0.01 else turn


def _simplified(misfit: Loss, best: ViewFit) -> ViewFit:
    """Puts each entry of the view at its plain value, unless the picture says otherwise."""
    if abs(view.centres(best.vector[None])[0]) * np.exp(max(best.vector[view.ZOOM] - 2, 0)) < 0.02:
        best = best._replace(vector=view.anchored(best.vector[None], 0j)[0])
    plain = [
        {view.ROTATION: np.round(best.vector[view.ROTATION] / (np.pi / 2)) * np.pi / 2},
        {view.STRETCH: 0.0},
        {view.RADIUS: 0.0},
        {view.P_IMAGINARY: 0.0},
        {view.P_REAL: 0.0},
        {view.X: view.PAPER_VECTOR[view.X], view.Y: view.PAPER_VECTOR[view.Y]},
        {view.X: 0.0, view.Y: 0.0},
    ]
    allowed = 1.02 * best.misfit + 2e-4
    for values in plain:
        vector = best.vector.copy()
        vector[list(values)] = list(values.values())
        is_near = view.RADIUS in values or abs(vector - best.vector).max() < 0.01
        if set(values) <= set(best.free) and is_near and misfit(vector[None])[0] < 1.5 * allowed + 0.02:
            trial = refine(misfit, vector, [entry for entry in best.free if entry not in values], 1e-4, 10)
            if trial.misfit <= allowed:
                best = trial
    return best


def conclude(target: Target, misfit: Misfit, best: ViewFit, rivals: Sequence[ViewFit] = ()) -> Finding:
    target.tally.add(_STEPS_TO_JUDGE * target.colours.size)
    system = view.to_system(best.vector, misfit.depth, target.aspect, misfit.smooth, misfit.mandelbrot, misfit.formula)
    if isinstance(system, Julia):
        # Only an exact fit proves the plain view; otherwise a rival may use any view.
        best = best if best.misfit < EXACT else best._replace(free=view.movable(False, misfit.formula))
        is_sharp = verdict.sharpness(misfit, best, target.unit) > LEAST_SHARPNESS
        error = verdict.error_in_c(misfit, best, rivals) if is_sharp else None
        # Rounding c moves the set, and a close-up magnifies that.
        digits = decimals(error) + max(int(np.log10(system.zoom)), 0)
        system = dataclasses.replace(system, c=view.rounded(system.c, digits), c_error=error)
    system = coloured(system, target, misfit.measure)
    agreement = verdict.agreement(target, system, misfit.blended)
    # The paper's framing leaves so little free that its plain bands are proof enough.
    passes = agreement.passes and (best.free == view.PAPER or verdict.shows_boundary(target, system))
    if not isinstance(system, Julia):
        return Finding(system, agreement.detail, passes)
    # The Julia set of c = 0 is a circle, and that of -2 a straight line, but drawings of those have other makers.
    is_ring = abs(system.c) < 0.01 and (target.outline is not None or best.free != view.PAPER)
    is_loose = system.c_error == C_TOLERANCE and agreement.detail < _LEAST_DETAIL_IF_LOOSE
    if system.c_error and passes and not is_loose and not is_ring and abs(system.c + 2) >= 0.01:
        return Finding(system, agreement.detail, True)
    # A bound on c means nothing unless the picture is of a Julia set.
    return Finding(dataclasses.replace(system, c_error=None), agreement.detail, False)
