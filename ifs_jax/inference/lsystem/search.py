"""Fits fewer and fewer candidate L-systems at higher and higher resolution."""

import contextlib
import dataclasses
from collections.abc import Iterable, Sequence

from ifs_jax.errors import InputError
from ifs_jax.inference.answer import Finding
from ifs_jax.inference.lsystem.fit import Fit
from ifs_jax.inference.lsystem.fitter import Fitter
from ifs_jax.inference.lsystem.index import Index
from ifs_jax.inference.lsystem.ink import Ink
from ifs_jax.inference.lsystem.shortlist import Shortlist, best_poses
from ifs_jax.parallel import thread_map
from ifs_jax.systems import LSystem
from ifs_jax.systems.lsystem import MAX_ITERATIONS

_MOST_STROKES = 1_000_000
# A score this high with nothing adjusted leaves nothing for a wider search to find.
_EXACT = 0.97
# Below this score at the middle level, nothing that finer fitting does can make a match.
_HOPELESS = 0.6
_CLIMBS = 4


def search(ink: Ink, proposals: Sequence[LSystem], indexes: Sequence[Index], count: int) -> Finding:
    """`count` is how many of the indexes' drawings are redrawn."""
    fitter = Fitter(ink)
    shortlist = Shortlist(indexes, fitter.signature)
    if len(set(ink.picture_shape)) == 1:
        # Pictures in the paper's framing need no fitting, so many drawings can be tried cheaply. Signatures tell thin
        # figures apart poorly, which is what the second, longer list is for.
        for length in (count // 2, 4 * count):
            systems = [*(fit.system for fit in shortlist.upright(length)), *proposals]
            if (finding := _in_own_framing(fitter, systems)) and finding.matches:
                return finding

    starts = shortlist.in_any_pose(count) + shortlist.upright(count // 2)
    starts += [fit for system in proposals for fit in best_poses(system, fitter.signature, 1)]
    fits = _best(thread_map(fitter.roughly, starts), count // 4)
    fits = _best(thread_map(fitter.closely, fits), count // 16)
    if fits[0].score < _HOPELESS or ink.is_solid_shape:
        return fitter.finding([fitter.exactly(fits[0])])
    fits = _best(thread_map(fitter.exactly, [fit for fit in fits if _within_reach(fit, fits[0])]))
    return fitter.finding(_climb_iterations(fitter, fits))


def as_proposed(ink: Ink, system: LSystem) -> Finding:
    """Judges a system as it is, only placing it on the picture."""
    fitter = Fitter(ink)
    fits = [fitter.exactly(fitter.from_scratch(form), free_angle=False) for form in (system, *_neighbours(system))]
    return fitter.finding(fits)


def _in_own_framing(fitter: Fitter, systems: Sequence[LSystem]) -> Finding | None:
    fits = _best(thread_map(fitter.in_own_framing, systems))
    if fits[0].score < _EXACT:
        return None
    return fitter.finding(_best([*fits, *map(fitter.in_own_framing, _neighbours(fits[0].system))]))


def _within_reach(fit: Fit, leader: Fit) -> bool:
    """Whether finer fitting could put `fit` ahead."""
    return 1 - fit.score < 3 * (1 - leader.score) + 0.015


def _best(fits: Iterable[Fit], count: int | None = None) -> list[Fit]:
    """From the best down. Fits with the very same score are the same drawing, and the first stands for them."""
    distinct: dict[float, Fit] = {}
    for fit in fits:
        distinct.setdefault(round(fit.score, 6), fit)
    return sorted(distinct.values(), key=lambda fit: -fit.score)[:count]


def _climb_iterations(fitter: Fitter, fits: list[Fit]) -> list[Fit]:
    """Tries the iteration counts beside the best fit's, which coarse levels cannot tell apart."""

    def key(system: LSystem) -> tuple:
        return system.axiom, system.rules, system.draw, round(system.angle), system.iterations

    tried = {key(fit.system) for fit in fits}
    for _ in range(_CLIMBS):
        leader = fits[0]
        neighbours = [system for system in _neighbours(leader.system) if key(system) not in tried]
        tried.update(map(key, neighbours))
        standard = fitter.middle.refine(leader, 0)
        hopeful = [fit for fit in thread_map(fitter.from_scratch, neighbours) if _within_reach(fit, standard)]
        fits = _best([*fits, *thread_map(fitter.exactly, hopeful)])
        if fits[0] is leader:
            break
    return fits


def _neighbours(system: LSystem) -> list[LSystem]:
    """The system at up to two iterations more or fewer, where that can be drawn."""
    found = []
    for count in (system.iterations + change for change in (-2, -1, 1, 2)):
        if 0 <= count <= MAX_ITERATIONS and 0 < system.turtle.sizes(count)[-1, 0] <= _MOST_STROKES:
            neighbour = dataclasses.replace(system, iterations=count)
            with contextlib.suppress(InputError):
                neighbour.strokes()
                found.append(neighbour)
    return found
