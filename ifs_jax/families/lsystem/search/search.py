"""Looks for a picture's L-system among the known grammars and the network's proposals."""

from collections.abc import Sequence
from typing import NamedTuple

from ifs_jax.families.lsystem.search.cascade import finalists, judged, neighbours, ranked
from ifs_jax.families.lsystem.search.fitter import Fitter
from ifs_jax.families.lsystem.search.index import Index
from ifs_jax.families.lsystem.search.shortlist import Shortlist, best_poses
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.inference.answer import Finding
from ifs_jax.parallel import thread_map

# A score this high with nothing adjusted leaves nothing for a wider search to find.
_EXACT = 0.97


class Breadth(NamedTuple):
    # How many drawings and poses are fitted.
    shortlist: int = 96
    # At the fitter's middle level. Where only a match is wanted, poor fits need not be finished.
    least_score: float = -1


def search(fitter: Fitter, proposals: Sequence[LSystem], indexes: Sequence[Index], breadth: Breadth) -> Finding | None:
    """Known drawings are redrawn first, and as many generated ones if none matches."""
    ink, (count, least) = fitter.ink, breadth
    shortlist = Shortlist([index.known for index in indexes if index.known.grammars], ink)
    if len(set(ink.picture_shape)) == 1 and (finding := _in_own_framing(fitter, shortlist, proposals, count)):
        return finding

    starts = shortlist.in_any_pose(count) + [fit for system in proposals for fit in best_poses(system, ink, 1)]
    fits = finalists(fitter, starts, count, None, least)
    finding = judged(fitter, fits) if fits else None
    tables = [index.generated for index in indexes if index.generated.grammars]
    if (finding and finding.matches) or not tables or ink.is_filled:
        return finding
    standard = fitter.middle.refine(fits[0], 0) if fits else None
    others = finalists(fitter, Shortlist(tables, ink).in_any_pose(count), count, standard, least)
    is_better = others and (not fits or others[0].misfit < fits[0].misfit)
    return judged(fitter, ranked(fits + others)) if is_better else finding


def as_proposed(fitter: Fitter, system: LSystem) -> Finding:
    """Judges a system as it is, only placing it on the picture."""
    fits = [fitter.exactly(fitter.from_scratch(form), free_angle=False) for form in (system, *neighbours(system))]
    return fitter.finding([fitter.unstretched(fits[0], free_angle=False), *fits[1:]], may_be_plain=True)


def _in_own_framing(fitter: Fitter, shortlist: Shortlist, proposals: Sequence[LSystem], count: int) -> Finding | None:
    """A match in the paper's framing, if there is one. It needs no fitting, so many drawings can be tried cheaply."""
    framed = (system for system in (*shortlist.upright(4 * count), *proposals) if fitter.fills_own_frame(system))
    fits = ranked(thread_map(fitter.in_own_framing, framed))
    if not fits or fits[0].score < _EXACT:
        return None
    fits = ranked([*fits, *map(fitter.in_own_framing, neighbours(fits[0].system))])
    finding = fitter.finding(fits, may_be_plain=True)
    return finding if finding.matches else None
