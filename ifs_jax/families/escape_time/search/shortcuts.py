"""Answers without the full search: the network's own, and the quick fit of pictures in the paper's framing."""

import dataclasses

import numpy as np

from ifs_jax.families.escape_time.search import finishing, starts, verdict, view
from ifs_jax.families.escape_time.search.colouring import SHALLOW, with_best_blending
from ifs_jax.families.escape_time.search.finishing import EXACT
from ifs_jax.families.escape_time.search.halving import successive_halving
from ifs_jax.families.escape_time.search.prior import ViewPrior
from ifs_jax.families.escape_time.search.refine import refine
from ifs_jax.families.escape_time.search.target import Target
from ifs_jax.families.escape_time.system import Julia
from ifs_jax.inference.answer import Finding

_PROMISING = 0.15


def in_paper_framing(target: Target, proposal: Julia | None) -> Finding | None:
    """Pictures in the paper's framing have three unknowns, and are worth a quick try of their own."""
    rng, guess = np.random.default_rng(0), view.from_julia(proposal) if proposal else None
    vectors, _ = successive_halving(
        target.sample(512, 0.04, SHALLOW, rng), starts.paper_starts(2048, guess, rng), 16, 2, rng
    )
    best = refine(target.sample(2048, 0.008, SHALLOW, rng), vectors[0], view.PAPER, 0.02, 45)
    if best.misfit > _PROMISING:
        return None
    sharp = with_best_blending(target.sample(8192, 0, SHALLOW, rng), best)
    exact = refine(sharp, best.vector, view.PAPER, 2e-3 if sharp.blended else 5e-4, 40)
    return finishing.conclude(target, sharp, exact) if exact.misfit < EXACT else None


def as_proposed(target: Target, system: Julia) -> Finding:
    """Judges a system in the paper's framing as it is, colours and all."""
    system = dataclasses.replace(system, aspect=target.aspect)
    sharp = target.sample(8192, 0, system.iterations, np.random.default_rng(0))
    agreement = verdict.agreement(target, system, blended=False)
    candidate = refine(sharp, view.from_julia(system), view.PAPER, 1, generations=0)
    return Finding(system, agreement.detail, agreement.passes and verdict.error_in_c(sharp, candidate) is not None)


def likeliest(target: Target, prior: ViewPrior, mandelbrot: bool) -> Finding:
    """Judges the view head's likeliest c and view as they are, only reading the colours off the picture."""
    c, turn, stretch = prior.likeliest_c(), prior.likeliest("turn"), prior.likeliest("stretch")
    centre = c if mandelbrot else complex(prior.likeliest("right"), prior.likeliest("up")) * np.exp(-1j * turn)
    zoom = starts.own_zoom(prior.likeliest("zoom"), stretch, target)
    vector = view.placing(c, centre, 0j, np.exp(zoom + 1j * turn), 0, np.exp(stretch))[0]
    sharp = target.sample(4096, 0, 128, np.random.default_rng(0)).but(mandelbrot=mandelbrot)
    return finishing.conclude(target, sharp, refine(sharp, vector, view.ANY, 1, generations=0))
