"""Shortlists drawings by signature, then fits fewer and fewer of them at higher and higher resolution."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence

import numpy as np
from jaxtyping import Float
from scipy.optimize import minimize_scalar

from ifs_jax.errors import InputError
from ifs_jax.inference.answer import Finding
from ifs_jax.inference.lsystem import signature, verdict
from ifs_jax.inference.lsystem.fit import Fit, Level, displacement, with_angle
from ifs_jax.inference.lsystem.index import Index
from ifs_jax.inference.lsystem.ink import Ink
from ifs_jax.inference.lsystem.signature import Signature
from ifs_jax.parallel import thread_map
from ifs_jax.systems import LSystem
from ifs_jax.systems.fields import hex_colour

_MOST_STROKES = 1_000_000
# Below this score at the middle level, nothing that finer fitting does can make a match.
_HOPELESS = 0.6
_CLIMBS = 4


def search(ink: Ink, proposals: Sequence[LSystem], indexes: Sequence[Index], shortlist: int) -> Finding:
    judge = _Judge(ink)
    starts = _shortlist(indexes, judge.signature, shortlist)
    starts += [fit for system in proposals for fit in judge.poses(system, 1)]
    fits = _best(thread_map(functools.partial(judge.coarse.refine, steps=3), starts), shortlist // 4)
    fits = _best(thread_map(functools.partial(judge.middle.refine, steps=3, free_angle=True), fits), shortlist // 16)
    if fits[0].score < _HOPELESS:
        return judge.finding([judge.polish(fits[0])])
    close = [fit for fit in fits if 1 - fit.score < 3 * (1 - fits[0].score) + 0.01]
    return judge.finding(_climb_iterations(judge, _best(thread_map(judge.polish, close))))


def as_proposed(ink: Ink, system: LSystem) -> Finding:
    """Judges a system as it is, only placing it on the picture."""
    judge = _Judge(ink)
    fit = _best(judge.coarse.refine(pose, 3) for pose in judge.poses(system, 2))[0]
    return judge.finding([judge.polish(judge.middle.refine(fit, 3), free_angle=False)])


class _Judge:
    """Fits systems to one picture."""

    def __init__(self, ink: Ink) -> None:
        self.ink, self.signature = ink, signature.of_marks(ink.inked)
        self.coarse, self.middle, self.fine = Level(ink, 80, 0.9), Level(ink, 170, 0.8), Level(ink, 10_000, 0.8)

    def poses(self, system: LSystem, count: int) -> list[Fit]:
        system = dataclasses.replace(system, mirror=False)
        figure = signature.of_strokes(system.screen_strokes())
        scores = signature.similarities(figure.spectrum.T[:, None], self.signature)[0]
        return [_posed(system, figure, self.signature, pose) for pose in _peaks(scores, count)]

    def polish(self, fit: Fit, free_angle: bool = True) -> Fit:
        fit = self.fine.refine(fit, 2, free_angle=free_angle)

        def at_width(octaves: float) -> Fit:
            return self.fine.refine(dataclasses.replace(fit, line_width=fit.line_width * 2**octaves), 0)

        found = minimize_scalar(lambda octaves: -at_width(octaves).score, bounds=(-3, 1), options={"xatol": 0.2})
        fit = self.fine.refine(at_width(found.x), 2, weigh=False, free_angle=free_angle)
        return self._with_round_angle(fit) if free_angle else fit

    def _with_round_angle(self, fit: Fit) -> Fit:
        """The plainest angle that the picture cannot tell from the fitted one."""
        strokes = fit.system.screen_strokes()
        for unit in (5, 1, 0.5, 0.1, 0.01, 0.001):
            angle = round(round(fit.system.angle / unit) * unit, 3)
            if displacement(fit, strokes, angle) < 1:
                rounded = self.fine.refine(with_angle(fit, strokes, angle)[0], 1, weigh=False)
                if 1 - rounded.score < 1.1 * (1 - fit.score) + 1e-3:
                    return rounded
        return fit

    def finding(self, fits: Sequence[Fit]) -> Finding:
        best, ink = fits[0], self.ink
        comparison = verdict.compare(ink, best)
        matches = comparison.passes and not verdict.is_ambiguous(ink, best, fits[1:])
        # Thin lines never reach their full colour, which follows from how much ink there is.
        strength = ink.amounts.sum() / max(verdict.redraw(ink, best).sum(), 1e-6)
        colour = ink.background + (ink.colour - ink.background) * strength
        coloured = dataclasses.replace(best.system, ink=hex_colour(colour), background=hex_colour(ink.background))
        placed = coloured.placed(*ink.in_picture(best.pose, best.line_width), *ink.picture_shape)
        return Finding(placed, comparison.detail, matches)


def _shortlist(indexes: Sequence[Index], target: Signature, count: int) -> list[Fit]:
    scores = np.concatenate([signature.similarities(index.spectra, target) for index in indexes])
    flat = scores.reshape(len(scores), -1)
    ranked = np.argsort(-flat.max(1), kind="stable")[:count]
    # Most pictures are upright, and nearly symmetric figures fit almost as well in several poses.
    picks = [(row, 0) for row in np.argsort(-flat[:, 0], kind="stable")[: count // 3]]
    picks += [(row, pose) for rank, row in enumerate(ranked) for pose in _peaks(scores[row], 4 if rank < 6 else 1)]
    ends = np.cumsum([index.spectra.shape[1] for index in indexes])
    fits = []
    for row, pose in sorted(set(picks)):
        which = int(np.searchsorted(ends, row, "right"))
        index, own_row = indexes[which], int(row - ends[which])
        if index.signature(own_row).spectrum.any():
            fits.append(_posed(index.system(own_row), index.signature(own_row), target, pose))
    return fits


def _peaks(scores: Float[np.ndarray, "mirror turn"], count: int) -> list[int]:
    """The best local maxima, as flat positions. A slight bias settles ties for right angles and no mirroring."""
    scores = scores + 2e-3 * (np.arange(signature.TURNS) % (signature.TURNS // 4) == 0)
    scores[0] += 1e-3
    scores[0, 0] += 2e-3
    is_peak = (scores >= np.roll(scores, 1, 1)) & (scores >= np.roll(scores, -1, 1))
    return np.argsort(-np.where(is_peak, scores, -1), axis=None, kind="stable")[:count].tolist()


def _posed(system: LSystem, figure: Signature, target: Signature, pose: int) -> Fit:
    mirror, turn = divmod(pose, signature.TURNS)
    return Fit(
        dataclasses.replace(system, mirror=bool(mirror)), signature.pose_onto(figure, target, bool(mirror), turn)
    )


def _best(fits: Iterable[Fit], count: int | None = None) -> list[Fit]:
    """From the best down. Fits with the very same score are the same drawing, and the first stands for them."""
    distinct: dict[float, Fit] = {}
    for fit in fits:
        distinct.setdefault(round(fit.score, 6), fit)
    return sorted(distinct.values(), key=lambda fit: -fit.score)[:count]


def _climb_iterations(judge: _Judge, fits: list[Fit]) -> list[Fit]:
    """Tries the iteration counts beside the best fit's, which coarse levels cannot tell apart."""

    def key(system: LSystem) -> tuple:
        return system.axiom, system.rules, system.draw, round(system.angle), system.iterations

    def attempt(system: LSystem) -> Fit:
        starts = [dataclasses.replace(fit, line_width=leader.line_width) for fit in judge.poses(system, 3)]
        fit = judge.middle.refine(_best(judge.coarse.refine(start, 2) for start in starts)[0], 3)
        return judge.polish(fit) if 1 - fit.score < allowance else dataclasses.replace(fit, score=0.0)

    for _ in range(_CLIMBS):
        leader, tried = fits[0], {key(fit.system) for fit in fits}
        allowance = 3 * (1 - judge.middle.refine(leader, 0).score) + 0.02
        neighbours = [system for system in _neighbours(leader.system) if key(system) not in tried]
        fits = _best([*fits, *thread_map(attempt, neighbours)])
        if fits[0] is leader:
            break
    return fits


def _neighbours(system: LSystem) -> list[LSystem]:
    found = []
    for change in (-2, -1, 1, 2):
        count = system.iterations + change
        if 0 <= count <= 1000 and 0 < system.turtle.sizes(count)[-1, 0] <= _MOST_STROKES:
            try:
                (neighbour := dataclasses.replace(system, iterations=count)).strokes()
            except InputError:
                continue
            found.append(neighbour)
    return found
