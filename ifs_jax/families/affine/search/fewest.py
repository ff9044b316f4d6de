"""Rewrites a system that matches with as few and as plain maps as still match."""

import itertools

import numpy as np

from ifs_jax.families.affine.attractor import Matrices, moved
from ifs_jax.families.affine.search import polish
from ifs_jax.families.affine.search.alignment import aligned
from ifs_jax.families.affine.search.collage import Collage
from ifs_jax.families.affine.search.descent import descend, field_of
from ifs_jax.families.affine.search.point_set import PointSet
from ifs_jax.families.affine.search.pool import Pool, distinct, is_plausible
from ifs_jax.families.affine.search.starts import orthogonal, pinned
from ifs_jax.families.affine.search.verdict import AttractorCheck

_TRIES = 3


def simplified(trial: AttractorCheck, collage: Collage) -> AttractorCheck:
    figure = trial.figure
    while len(trial.matrices) > 2 and (fewer := _with_fewer(trial, collage)):
        trial = fewer
    if not polish.is_sound(matrices := _upright(figure, trial.matrices)):
        return trial
    matrices = aligned(figure, matrices[np.argsort(-abs(np.linalg.det(matrices)))])
    return (
        final
        if (final := AttractorCheck(figure, matrices)).matches and final.likeness > trial.likeness - 0.02
        else trial
    )


def _with_fewer(trial: AttractorCheck, collage: Collage) -> AttractorCheck | None:
    """Drops a map, or replaces two or more by one. Where a map f stands as fa and fb, f is a quotient of those."""
    figure, matrices = trial.figure, trial.matrices
    pool = Pool(figure)
    inverses = np.linalg.inv(matrices[abs(np.linalg.det(matrices)) > 1e-3])[:, None]
    others = np.concatenate([(matrices @ inverses).reshape(-1, 3, 3), collage.leaders])
    others = others[is_plausible(others)]
    strays = pool.strays(others)
    others, strays = (values[strays < 0.1 + 2 * pool.strays(matrices).max()] for values in (others, strays))
    own, theirs = pool.covers(matrices), pool.covers(others)
    options = []
    for size, news in ((1, None), (2, theirs), (3, theirs), (4, theirs)):
        for dropped in itertools.combinations(range(len(matrices)), size):
            bare = own.any(0) & ~np.delete(own, dropped, 0).any(0)
            kept, left = np.delete(matrices, dropped, 0), bare.sum()
            if news is not None and len(news):
                lefts = (~news[:, bare]).sum(1) + 0.3 * bare.sum() * strays
                kept, left = np.concatenate([kept, others[[lefts.argmin()]]]), lefts.min()
            if len(kept) > 1 and left < 0.06 * bare.size:
                options.append((left, kept))
    misfit = polish.as_attractor(figure, matrices, 0).misfit
    for _, kept in sorted(options, key=lambda option: option[0])[:_TRIES]:
        fit = polish.as_attractor(figure, polish.as_collage(figure, kept, 4).matrices, 6)
        if fit.misfit < 3 * misfit + 0.1:
            fit = polish.as_attractor(figure, aligned(figure, fit.matrices), 0)
        if fit.misfit < 1.3 * misfit + 0.005 and (fewer := AttractorCheck(figure, fit.matrices)).matches:
            return fewer
    return None


def _upright(figure: PointSet, matrices: Matrices) -> Matrices:
    """In a symmetric figure a map may be turned or mirrored to no effect. This picks the form that turns least."""
    turns = np.concatenate([orthogonal(np.radians(np.arange(0, 360, 2)), mirror) for mirror in (1, -1)])
    guesses = pinned(figure.spread @ turns @ np.linalg.inv(figure.spread), figure.centre, figure.centre)
    errors = figure.nearest.distances(moved(guesses, figure.landmarks[:64])).mean(1)
    guesses = descend(guesses[np.argsort(errors)[:64]], figure.landmarks, field_of(figure.nearest), 48, 0.2)[0]
    symmetries = guesses[(Pool(figure).strays(guesses) < 0.02) & (abs(abs(np.linalg.det(guesses)) - 1) < 0.02)]
    symmetries = np.concatenate([np.eye(3)[None], symmetries[distinct(figure, symmetries, 8 * figure.unit)]])
    forms = matrices[:, None] @ symmetries
    # The trace is largest for the least turn, and the first form wins a tie.
    plainness = (
        np.trace(forms, axis1=2, axis2=3) + 0.5 * np.linalg.det(forms) + 0.02 * (np.arange(len(symmetries)) == 0)
    )
    return forms[np.arange(len(matrices)), plainness.argmax(1)]
