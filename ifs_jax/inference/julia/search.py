"""From many rough starts to one exact Julia set."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np

from ifs_jax.inference.answer import Finding
from ifs_jax.inference.effort import Effort
from ifs_jax.inference.julia import starts, verdict, view
from ifs_jax.inference.julia.misfit import Misfit
from ifs_jax.inference.julia.palette import coloured
from ifs_jax.inference.julia.refine import Candidate, refine
from ifs_jax.inference.julia.target import Target
from ifs_jax.inference.julia.view import Vector
from ifs_jax.systems import Julia

# A misfit this small leaves nothing for a wider search to find.
_EXACT = 0.008
# Above this, a look-alike nearby may be the true c.
_GOOD = 0.15
# Above this, polishing cannot make a match.
_HOPELESS = 0.9
_SHALLOW = 32
_DEPTHS = (_SHALLOW, 64, 128, 256, 512)


def search(target: Target, proposal: Julia, effort: Effort) -> Finding:
    rng, guess = np.random.default_rng(0), view.from_julia(proposal)
    rough, close, sharp = (
        target.sample(count, reach, _SHALLOW, rng) for count, reach in ((512, 0.04), (2048, 0.008), (8192, 0))
    )

    # Pictures in the paper's framing have three unknowns, and are worth a quick try of their own.
    vectors, _ = starts.race(rough, *starts.paper_starts(2048, guess, rng), runners=16, winners=2, rng=rng)
    best = refine(close, vectors[0], view.PAPER, 0.02, 45)
    if best.misfit < _GOOD:
        sharp = _with_best_blending(sharp, best)
        exact = refine(sharp, best.vector, view.PAPER, 2e-3 if sharp.blended else 5e-4, 40)
        if exact.misfit < _EXACT and (finding := _conclude(target, sharp, exact)).matches:
            return finding

    close = dataclasses.replace(close, depth=128)
    best = refine(close, best.vector, view.UPRIGHT, 0.005, 30)
    findings: list[Finding] = []
    for finalists in _heats(target, guess, effort, rng):
        refined = (refine(close, vector, np.flatnonzero(free).tolist(), 0.015, 45) for vector, free in finalists)
        leader = min(refined, key=lambda finalist: finalist.misfit)
        if findings and leader.misfit > 0.97 * best.misfit:
            continue
        best = min(best, leader, key=lambda candidate: candidate.misfit)
        findings.append(_finish(target, close, sharp, best, rng))
        if findings[-1].matches:
            break
    return max(reversed(findings), key=lambda finding: (finding.matches, round(finding.score, 1)))


def _heats(target: Target, guess: Vector, effort: Effort, rng: np.random.Generator) -> Iterator[Iterable[tuple]]:
    """The winners of races under different assumptions about the colouring, the commonest first."""

    def field() -> starts.Entrants:
        return starts.free_starts(effort.julia_starts, guess, target, rng)

    def winners(misfit: Misfit, entrants: starts.Entrants) -> Iterable[tuple]:
        return zip(
            *starts.race(misfit, *entrants, effort.julia_starts // 256, effort.julia_finalists, rng), strict=True
        )

    yield winners(target.sample(512, 0.04, 48, rng), field())
    # Outlines, shading inside the set, and palettes that cycle too fast to follow.
    yield winners(target.sample(512, 0.08, 96, rng, texture=True), field())
    # Large escape radii.
    yield winners(target.sample(1024, 0.02, 64, rng), starts.with_any_radius(*field(), rng))


def _finish(target: Target, close: Misfit, sharp: Misfit, best: Candidate, rng: np.random.Generator) -> Finding:
    if best.misfit > _HOPELESS:
        return _conclude(target, close, best)
    close = dataclasses.replace(close, depth=_enough_depth(close, best))
    if best.misfit > _GOOD:
        deep = dataclasses.replace(close, depth=_DEPTHS[-2])
        vectors, _ = starts.race(deep, *starts.starts_near(1024, best.vector, rng), 8, 1, rng, step=0.003)
        best = min(
            (refine(deep, start, best.free, 0.002, 20) for start in (best.vector, vectors[0])), key=lambda c: c.misfit
        )
        close = dataclasses.replace(close, depth=_enough_depth(close, best))
    close, best = _fit_colouring(close, best)
    # Blended pixels take four times the work each.
    sharp = close if close.blended else dataclasses.replace(sharp, smooth=close.smooth, blended=False)
    sharp = dataclasses.replace(sharp, depth=_enough_depth(sharp, best))
    best = refine(sharp, best.vector, best.free, 5e-4, 60)
    return _conclude(target, sharp, _simplified(sharp, best))


def as_proposed(target: Target, system: Julia) -> Finding:
    """Judges a system in the paper's framing as it is, colours and all."""
    system = dataclasses.replace(system, aspect=target.aspect)
    sharp = target.sample(8192, 0, system.iterations, np.random.default_rng(0))
    score = verdict.detail(target, system, blended=False)
    candidate = refine(sharp, view.from_julia(system), view.PAPER, 1, generations=0)
    matches = score >= verdict.LEAST_DETAIL and verdict.rules_out(candidate, verdict.best_rival(sharp, candidate))
    return Finding(system, score, matches)


def _enough_depth(misfit: Misfit, candidate: Candidate) -> int:
    losses = np.array([dataclasses.replace(misfit, depth=depth)(candidate.vector[None])[0] for depth in _DEPTHS])
    return _DEPTHS[int(np.argmax(losses <= 1.03 * losses.min()))]


def _with_best_blending(misfit: Misfit, candidate: Candidate) -> Misfit:
    colours_only = dataclasses.replace(misfit, features=misfit.features * np.array([1, 1, 1, 0], np.float32))
    plain, blended = (dataclasses.replace(colours_only, blended=b)(candidate.vector[None])[0] for b in (False, True))
    return dataclasses.replace(misfit, blended=bool(blended < 0.85 * plain))


def _fit_colouring(misfit: Misfit, best: Candidate) -> tuple[Misfit, Candidate]:
    """Frees the rotation and the escape radius, and chooses between bands and smooth shading."""
    if (misfit := _with_best_blending(misfit, best)).blended:
        best = refine(misfit, best.vector, best.free, 0.003, 30)
    radii = np.tile(best.vector, (32, 1))
    radii[:, view.RADIUS] = np.linspace(0, 4 * view.BAND, 32, endpoint=False)
    options = []
    for smooth in (False, True):
        model = dataclasses.replace(misfit, smooth=smooth)
        losses = model(radii)
        options.append((losses.min() / (0.85 if smooth else 1), model, radii[np.argmax(losses <= 1.01 * losses.min())]))
    _, model, start = min(options, key=lambda option: option[0])
    return model, refine(model, start, (*view.ANY, view.RADIUS), 0.004, 70)


def _simplified(misfit: Misfit, best: Candidate) -> Candidate:
    """Puts each entry of the view at its plain value, unless the picture says otherwise."""
    quarter_turns = np.round(best.vector[view.ROTATION] / (np.pi / 2)) % 2
    plain = [
        {view.ROTATION: quarter_turns * np.pi / 2},
        {view.STRETCH: 0.0},
        {view.RADIUS: 0.0},
        {view.X: view.PAPER_VECTOR[view.X], view.Y: view.PAPER_VECTOR[view.Y]},
        {view.X: 0.0, view.Y: 0.0},
    ]
    allowed = 1.02 * best.misfit + 2e-4
    for values in plain:
        vector = best.vector.copy()
        vector[list(values)] = list(values.values())
        if set(values) <= set(best.free) and misfit(vector[None])[0] < 1.5 * allowed + 0.02:
            trial = refine(misfit, vector, [entry for entry in best.free if entry not in values], 1e-4, 15)
            if trial.misfit <= allowed:
                best = trial
    return best


def _conclude(target: Target, misfit: Misfit, best: Candidate) -> Finding:
    system = coloured(view.to_julia(best.vector, misfit.depth, target.aspect, misfit.smooth), target)
    score = verdict.detail(target, system, misfit.blended)
    if score < verdict.LEAST_DETAIL:
        return Finding(system, score, False)
    # Only an exact fit proves the plain view; otherwise a rival may use any view.
    rival = verdict.best_rival(misfit, best if best.misfit < _EXACT else best._replace(free=view.ANY))
    return Finding(system, score, verdict.rules_out(best, rival))
