"""From rough roots to a finding: a close fit, the plainest polynomial, the colours and the search's own checks."""

from typing import NamedTuple

import numpy as np

from ifs_jax.families.escape_time.search import verdict
from ifs_jax.families.escape_time.search.iteration_limit import colour_sums
from ifs_jax.families.escape_time.search.refine import Loss, cma_es
from ifs_jax.families.escape_time.search.target import Target
from ifs_jax.families.escape_time.search.view import rounded
from ifs_jax.families.newton import misfit
from ifs_jax.families.newton.method import NOWHERE
from ifs_jax.families.newton.misfit import BAND, PHASE, STRETCH, Vector, roots_in
from ifs_jax.families.newton.polynomials import in_order, plainest
from ifs_jax.families.newton.system import SHADES, Newton
from ifs_jax.inference.answer import Finding
from ifs_jax.systems.fields import hex_colour
from ifs_jax.systems.palettes import blend

# Roots that explain a picture hardly better than they do three pixels aside are not its roots.
LEAST_SHARPNESS = 0.12
_DEPTH, _DEEPEST = 20, 64
# A plainer account is taken if it leaves no more than this many times as much unexplained.
_AS_GOOD = 1.05
_EXACT = 0.005
_STEPS_TO_JUDGE = 6000


class Fit(NamedTuple):
    vector: Vector
    sharpness: float


def fitted(target: Target, vector: Vector) -> Fit:
    """With the roots, the stretch and the bands fitted to the colours."""
    smooth, banded = (misfit.by_colour(target, 2048, 0.02, _DEPTH, shades) for shades in (2, 1))
    for loss, step, generations in ((smooth, 0.01, 25), (banded, 0.003, 25)):
        vector = refined(loss, _with_best_phase(loss, vector), step, generations)
    shifted = np.tile(vector, (4, 1))
    roots_in(shifted)[:] += 3 * target.unit * 1j ** np.arange(4)[:, None]
    return Fit(vector, float(1 - banded(vector[None])[0] / (banded(shifted).mean() + 1e-9)))


def concluded(target: Target, fit: Fit) -> Finding:
    target.tally.add(_STEPS_TO_JUDGE * target.colours.size)
    loss = misfit.by_colour(target, 4096, 0.004, _DEPTH, 1)
    vector = fit.vector
    # The roots make up for a wrong phase, so the two are mended in turn.
    for step in (0.002, 0.001, 0.001):
        before, vector = loss(vector[None])[0], refined(loss, _with_best_phase(loss, vector), step, 35)
        if not _EXACT < loss(vector[None])[0] < 0.95 * before:
            break
    system = _coloured(_plain_system(loss, vector, target), target)
    agreement = verdict.agreement(target, system, blended=False)
    return Finding(system, agreement.detail, agreement.passes and verdict.shows_boundary(target, system))


def refined(loss: Loss, vector: Vector, step: float, generations: int) -> Vector:
    # Few pictures are stretched by anything but their shape.
    scales = np.append(np.repeat(roots_in(vector) != NOWHERE, 2), [0.3, 1])
    return cma_es(loss, vector, np.diag(scales)[scales > 0], step, generations)[1]


def _with_best_phase(loss: Loss, vector: Vector) -> Vector:
    vectors = np.tile(vector, (33, 1))
    vectors[1:, PHASE] = BAND * np.linspace(0, 1.5, 32)
    return vectors[loss(vectors).argmin()]


def _plain_system(loss: Loss, vector: Vector, target: Target) -> Newton:
    """Without a stretch and with whole coefficients, where the picture allows. Else the roots are about 1 from 0."""
    allowed, is_there = _AS_GOOD * loss(vector[None])[0] + 0.002, roots_in(vector) != NOWHERE
    plain = vector.copy()
    roots_in(plain)[is_there] += np.expm1(vector[STRETCH]) * roots_in(vector)[is_there].real
    plain[STRETCH] = 0
    if abs(vector[STRETCH]) < 0.01 and loss(plain[None])[0] <= allowed:
        vector = plain
    roots = roots_in(vector)[is_there]
    middle, factor = roots.mean(), complex(1 / roots.std())
    exact = ((roots - middle) * factor).round(5)
    if whole := plainest(roots, 2 * target.unit):
        plain = vector.copy()
        roots_in(plain)[is_there] = middle + whole[0] / whole[1]
        if loss(plain[None])[0] <= allowed:
            exact, factor = whole
    return Newton(
        in_order(exact),
        _DEEPEST,
        zoom=float(f"{1 / abs(factor):.6g}"),
        centre=rounded(-middle * factor, 5),
        rotation=round(-np.degrees(np.angle(factor)), 3) + 0.0,
        stretch=round(np.exp(vector[STRETCH]), 5),
        aspect=target.aspect,
        tolerance=float(f"{np.clip(misfit.tolerances(vector) * abs(factor), 1e-14, 0.5):.4g}"),
    )


def _coloured(system: Newton, target: Target) -> Newton:
    """In the plainest colouring that is as good as any: by root, by steps, by both, or by both smoothly."""
    steps, roots = system.with_fields(smooth=True).orbits(target.grid)
    colours, is_lost = target.colours.reshape(-1, 3), steps.ravel() >= system.iterations
    system = system.with_fields(background=hex_colour(colours[is_lost].mean(0)) if is_lost.any() else "#000000")
    options = []
    for shades, by_root in ((0, True), (1, False), (1, True), (SHADES, False), (SHADES, True)):
        levels = (steps.ravel() * shades + 0.5 * (shades > 1)).astype(int)
        length, count = levels[~is_lost].max(initial=0) + 1, len(system.roots) if by_root else 1
        members, sums = colour_sums((levels + length * (roots.ravel() % count))[~is_lost], colours[~is_lost])
        seen = np.flatnonzero(members)
        parts = (seen[seen // length == root] for root in range(count))
        palettes = [
            blend(np.arange(own[-1] % length + 1), own % length, sums[own] / members[own, None])
            if len(own)
            else np.zeros((1, 3))
            for own in parts
        ]
        error = np.square(colours[~is_lost], dtype=float).sum() - (np.square(sums[seen]).sum(1) / members[seen]).sum()
        options.append((error / len(colours), palettes, shades > 1))
    allowed = 1.15 * min(error for error, *_ in options) + 1
    _, palettes, smooth = next(option for option in options if option[0] <= allowed)
    return system.with_fields(palettes=[tuple(map(hex_colour, each)) for each in palettes], smooth=smooth)
