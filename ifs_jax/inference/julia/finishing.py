"""From a promising Julia candidate to a finding: its depth, its colouring, a plain view, and the verdict."""

import dataclasses

import numpy as np

from ifs_jax.inference.answer import Finding
from ifs_jax.inference.julia import starts, verdict, view
from ifs_jax.inference.julia.misfit import Misfit
from ifs_jax.inference.julia.palette import coloured
from ifs_jax.inference.julia.refine import Candidate, refine
from ifs_jax.inference.julia.target import Target

# A misfit this small leaves nothing for a wider search to find.
EXACT = 0.008
# Above this, a look-alike nearby may be the true c.
GOOD = 0.15
# Above this, polishing cannot make a match.
_HOPELESS = 0.9
SHALLOW = 32
_DEPTHS = (SHALLOW, 64, 128, 256, 512)


def finish(target: Target, close: Misfit, sharp: Misfit, best: Candidate, rng: np.random.Generator) -> Finding:
    if best.misfit > _HOPELESS:
        return conclude(target, close, best)
    close = dataclasses.replace(close, depth=_enough_depth(close, best))
    if best.misfit > GOOD:
        deep = dataclasses.replace(close, depth=_DEPTHS[-2])
        vectors, _ = starts.race(deep, *starts.starts_near(1024, best.vector, rng), 8, 1, rng, step=0.003)
        rivals = [refine(deep, start, best.free, 0.002, 20) for start in (best.vector, vectors[0])]
        best = min(rivals, key=lambda candidate: candidate.misfit)
        close = dataclasses.replace(close, depth=_enough_depth(close, best))
    close, best = _fit_colouring(close, best)
    # Blended pixels take four times the work each.
    sharp = close if close.blended else dataclasses.replace(sharp, smooth=close.smooth, blended=False)
    sharp = dataclasses.replace(sharp, depth=_enough_depth(sharp, best))
    best = refine(sharp, best.vector, best.free, 5e-4, 60)
    return conclude(target, sharp, _simplified(sharp, best))


def _enough_depth(misfit: Misfit, candidate: Candidate) -> int:
    losses = np.array([dataclasses.replace(misfit, depth=depth)(candidate.vector[None])[0] for depth in _DEPTHS])
    return _DEPTHS[int(np.argmax(losses <= 1.03 * losses.min()))]


def with_best_blending(misfit: Misfit, candidate: Candidate) -> Misfit:
    colours_only = dataclasses.replace(misfit, features=misfit.features * np.array([1, 1, 1, 0], np.float32))
    plain, blended = (dataclasses.replace(colours_only, blended=b)(candidate.vector[None])[0] for b in (False, True))
    return dataclasses.replace(misfit, blended=bool(blended < 0.85 * plain))


def _fit_colouring(misfit: Misfit, best: Candidate) -> tuple[Misfit, Candidate]:
    """Frees the rotation and the escape radius, and chooses between bands and smooth shading."""
    if (misfit := with_best_blending(misfit, best)).blended:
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


def conclude(target: Target, misfit: Misfit, best: Candidate) -> Finding:
    system = coloured(view.to_julia(best.vector, misfit.depth, target.aspect, misfit.smooth), target)
    score = verdict.detail(target, system, misfit.blended)
    if score < verdict.LEAST_DETAIL:
        return Finding(system, score, False)
    # Only an exact fit proves the plain view; otherwise a rival may use any view.
    settled = verdict.settles_c(misfit, best if best.misfit < EXACT else best._replace(free=view.ANY))
    return Finding(system, score, settled)
