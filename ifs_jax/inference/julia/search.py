"""From many rough starts to the Julia candidates worth finishing."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np

from ifs_jax.inference.answer import Finding
from ifs_jax.inference.effort import Effort
from ifs_jax.inference.julia import starts, verdict, view
from ifs_jax.inference.julia.finishing import EXACT, GOOD, SHALLOW, conclude, finish, with_best_blending
from ifs_jax.inference.julia.misfit import Misfit
from ifs_jax.inference.julia.refine import refine
from ifs_jax.inference.julia.target import Target
from ifs_jax.inference.julia.view import Vector
from ifs_jax.systems import Julia


def search(target: Target, proposal: Julia, effort: Effort) -> Finding:
    rng, guess = np.random.default_rng(0), view.from_julia(proposal)
    rough, close, sharp = (
        target.sample(count, reach, SHALLOW, rng) for count, reach in ((512, 0.04), (2048, 0.008), (8192, 0))
    )

    # Pictures in the paper's framing have three unknowns, and are worth a quick try of their own.
    vectors, _ = starts.race(rough, *starts.paper_starts(2048, guess, rng), runners=16, winners=2, rng=rng)
    best = refine(close, vectors[0], view.PAPER, 0.02, 45)
    if best.misfit < GOOD:
        sharp = with_best_blending(sharp, best)
        exact = refine(sharp, best.vector, view.PAPER, 2e-3 if sharp.blended else 5e-4, 40)
        if exact.misfit < EXACT and (finding := conclude(target, sharp, exact)).matches:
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
        findings.append(finish(target, close, sharp, best, rng))
        if findings[-1].matches:
            break
    # Between similar scores the later finding wins, because its misfit was lower.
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


def as_proposed(target: Target, system: Julia) -> Finding:
    """Judges a system in the paper's framing as it is, colours and all."""
    system = dataclasses.replace(system, aspect=target.aspect)
    sharp = target.sample(8192, 0, system.iterations, np.random.default_rng(0))
    score = verdict.detail(target, system, blended=False)
    candidate = refine(sharp, view.from_julia(system), view.PAPER, 1, generations=0)
    matches = score >= verdict.LEAST_DETAIL and verdict.settles_c(sharp, candidate)
    return Finding(system, score, matches)
