"""The affine search: the catalogue, then maps one at a time, then whole systems fitted to the shading."""

from collections.abc import Iterator, Sequence

import numpy as np
from jaxtyping import Float

from ifs_jax.families.affine.attractor import Maps, Matrices, as_matrices, as_rows, moved, seen_through
from ifs_jax.families.affine.search import polish
from ifs_jax.families.affine.search.alignment import aligned, aligned_to_shading
from ifs_jax.families.affine.search.classics import Classics, aligned_view
from ifs_jax.families.affine.search.collage import Collage, cost
from ifs_jax.families.affine.search.density import Density
from ifs_jax.families.affine.search.fewest import simplified
from ifs_jax.families.affine.search.finishing import finding
from ifs_jax.families.affine.search.point_set import PointSet
from ifs_jax.families.affine.search.polish import MapFit
from ifs_jax.families.affine.search.verdict import AttractorCheck
from ifs_jax.families.affine.system import Affine
from ifs_jax.inference.answer import Finding
from ifs_jax.inference.scheduler import Step

MOST_MAPS = 8
# Each further map has to cut the error by this factor.
_PER_MAP = 1.15
_NEARLY_DRAWN = 0.15
_CLASSIC_HEAD_START = 0.05
# A classic may leave this many times as much detail unexplained as its maps do when they are set free, and this more.
_CLEAR_LEAD, _FLAWLESS = 1.3, 0.01
# Misfits. Below the first a fit is worth the next stage, and above the second the figure is not worth more rounds.
PROMISING, HOPELESS = 0.7, 1.0
# What it costs to try a classic, run a round of collages, polish a fit, judge one, and fit a map's shading.
_CLASSIC_COST, _ROUND_COST, _POLISH_COST, _VERDICT_COST, _SHADING_COST = 0.04, 0.15, 0.1, 0.15, 0.09


def as_proposed(figure: PointSet, proposal: Affine) -> Finding:
    maps = _in_plane(figure, proposal)
    return finding(AttractorCheck(figure, as_matrices(maps)), maps=maps)


def _in_plane(figure: PointSet, proposal: Affine) -> Maps:
    return as_rows(seen_through(figure.from_paper_frame, proposal.matrices), proposal.probabilities)


class MapSearch:
    """The search of one point set. An approximation has `count` maps, and an exact answer may have fewer."""

    def __init__(self, figure: PointSet, proposals: Sequence[Affine], count: int | None) -> None:
        self._figure, self._count = figure, count
        self._proposals = [_in_plane(figure, proposal) for proposal in proposals]
        self._collage, self._density = Collage(figure, count or MOST_MAPS), Density(figure)
        self._fits: list[MapFit] = []
        self._clouds: list[AttractorCheck] = []
        self._named: list[Finding] = []
        self._refused: list[Finding] = []
        self._shaded: list[tuple[float, Maps]] = []
        self._lowest_cost, self._least_undrawn = np.inf, _NEARLY_DRAWN
        self._seen: list[Float[np.ndarray, "map landmark 2"]] = []
        self.collage_misfit = np.inf
        if proposals:
            self._collage.suggest(as_matrices(np.concatenate(self._proposals)))

    @property
    def is_blurred(self) -> bool:
        return self._density.is_blurred

    def among_classics(self, classics: Classics, count: int) -> Iterator[Step]:
        figure = self._figure
        if self.is_blurred or figure.is_plain:
            return
        fitted = sorted(classics.fitted(figure, count), key=lambda fit: fit[2])
        yield Step(_CLASSIC_COST * len(fitted))
        for entry, view, misfit in fitted[:2]:
            if misfit > HOPELESS:
                break
            view = aligned_view(figure, entry, view)
            matrices = seen_through(view, entry.matrices)
            if len(matrices) > (self._count or len(matrices)) or not polish.is_sound(matrices):
                continue
            free = self._polished(matrices)
            # A variation on a classic does not get its name.
            own = polish.as_attractor(figure, matrices, 0).misfit
            if own < 1.3 * free.misfit + 0.015 and free.misfit < HOPELESS:
                named = finding(AttractorCheck(figure, matrices, is_classic=True), (entry, view))
                # In a solid figure a changed map moves little of the outline, but shows in the detail within.
                rival = finding(AttractorCheck(figure, free.matrices)) if free.misfit < 0.9 * own else named
                is_unbeaten = 1 - named.score <= _CLEAR_LEAD * (1 - rival.score) + _FLAWLESS
                self._named += [named] * is_unbeaten
                yield Step(_VERDICT_COST, named if named.matches and is_unbeaten else None)
            yield self._judged(free) if len(matrices) <= MOST_MAPS else Step(_POLISH_COST)

    def by_collage(self) -> Iterator[Step]:
        """One round."""
        if self.is_blurred:
            return
        for collage in self._collage.round():
            self._lowest_cost = min(self._lowest_cost, cost(collage))
            self.collage_misfit = min(self.collage_misfit, collage.misfit)
            if cost(collage) > 1.3 * self._lowest_cost or self._is_repeat(collage.matrices):
                continue
            if collage.misfit > PROMISING:
                self._fits.append(polish.as_attractor(self._figure, collage.matrices, 0))
            else:
                yield self._judged(self._polished(collage.matrices))
        yield Step(_ROUND_COST)

    def by_shading(self, counts: Sequence[int], epochs: int) -> Iterator[Step]:
        """The epochs are shared among these numbers of maps, unless the user has chosen one."""
        counts = (self._count,) if self._count else counts
        seeds = [*self._proposals, *(as_rows(fit.matrices) for fit in sorted(self._fits, key=_attractor_cost)[:8])]
        for count in counts:
            for maps, error in self._density.fits(count, max(epochs // len(counts), 1), seeds):
                self._shaded.append(((error + 0.004) * _PER_MAP**count, maps))
                yield Step(_SHADING_COST * count)
                if not self.is_blurred:
                    yield self._judged(self._polished(as_matrices(maps)))

    def closest(self) -> Finding | None:
        """The best of all that has been tried."""
        figure = self._figure
        if self.is_blurred and self._shaded:
            maps = min(self._shaded, key=lambda fit: fit[0])[1]
            return finding(AttractorCheck(figure, as_matrices(maps)), maps=maps)._replace(matches=False)
        fits = [
            fit for fit in self._fits if fit.misfit < np.inf and len(fit.matrices) == (self._count or len(fit.matrices))
        ]
        unnamed = [finding(AttractorCheck(figure, min(fits, key=_attractor_cost).matrices))] if fits else []
        unnamed += map(finding, sorted(self._clouds, key=lambda trial: trial.shading.error)[:1])
        unnamed += self._refused
        # A classic has far fewer numbers to bend.
        named = [] if self._count else [(each.score + _CLASSIC_HEAD_START, each) for each in self._named]
        return max([*named, *((each.score, each) for each in unnamed)], key=lambda pair: pair[0], default=(0, None))[1]

    def _is_repeat(self, matrices: Matrices) -> bool:
        """Later rounds mostly find the best so far again."""
        images = moved(matrices, self._figure.landmarks[:8])
        for earlier in self._seen:
            gaps = abs(images[:, None] - earlier).max((2, 3))
            if len(earlier) == len(images) and gaps.min(1).max() < 6 * self._figure.unit:
                return True
        self._seen.append(images)
        return False

    def _polished(self, matrices: Matrices) -> MapFit:
        fit = polish.as_attractor(self._figure, matrices, 10)
        if fit.misfit < PROMISING and not self._figure.is_plain:
            exact = polish.as_attractor(self._figure, aligned(self._figure, fit.matrices), 0)
            fit = exact if exact.misfit < 1.5 * fit.misfit + 0.02 else fit
            self._collage.suggest(fit.matrices)
        self._fits.append(fit)
        return fit

    def _judged(self, fit: MapFit) -> Step:
        """The step of polishing a fit and judging it. It has a finding only if that matches."""
        if fit.misfit > PROMISING or self._figure.is_plain:
            return Step(_POLISH_COST)
        check, cost = AttractorCheck(self._figure, fit.matrices), _POLISH_COST + _VERDICT_COST
        is_nearly_drawn = not check.matches and check.undrawn < self._least_undrawn and not check.is_whole
        if is_nearly_drawn and check.is_speckled:
            self._least_undrawn, cost = check.undrawn, cost + _VERDICT_COST + _SHADING_COST * len(fit.matrices)
            # The fringe of a thin cloud shows less of the attractor than its shading does.
            check = AttractorCheck(self._figure, aligned_to_shading(self._figure, check.shading.maps))
            self._clouds.append(check)
        if not check.matches:
            return Step(cost)
        found = finding(simplified(check, self._collage))
        self._refused += [found] * (not found.matches)
        return Step(cost + 3 * _VERDICT_COST, found if found.matches else None)


def _attractor_cost(fit: MapFit) -> float:
    return (fit.misfit + 0.01) * _PER_MAP ** len(fit.matrices)
