"""The affine search: the catalogue, then maps one at a time, then whole systems fitted to the shading."""

import itertools
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from ifs_jax.inference.affine import polish
from ifs_jax.inference.affine.alignment import aligned, aligned_to_shading
from ifs_jax.inference.affine.classics import Classics, aligned_view
from ifs_jax.inference.affine.collage import Collage, cost
from ifs_jax.inference.affine.density import Density
from ifs_jax.inference.affine.fewest import simplified
from ifs_jax.inference.affine.figure import Figure
from ifs_jax.inference.affine.finishing import finding
from ifs_jax.inference.affine.polish import Fit
from ifs_jax.inference.affine.verdict import Trial
from ifs_jax.inference.allowance import charge, is_spent
from ifs_jax.inference.answer import Finding
from ifs_jax.inference.effort import Effort
from ifs_jax.systems import Affine
from ifs_jax.systems.attractor import Maps, Matrices, as_matrices, as_rows, moved, seen_through

MOST_MAPS = 8
# Each further map has to cut the error by this factor.
_PER_MAP = 1.15
_NEARLY_DRAWN = 0.15
_CLASSIC_HEAD_START = 0.05
# Misfits. Below the first a fit is worth the next stage, and above the second the figure is not worth more rounds.
_PROMISING, _HOPELESS = 0.7, 1.0


def search(
    figures: Sequence[Figure],
    proposals: Sequence[Affine],
    classics: Classics,
    effort: Effort,
    count: int | None,
    insist: bool,
) -> Finding | None:
    """`proposals` are the network's, for the first figure. Without `insist`, a hopeless search ends early,
    and only a blurred picture is searched by its shading.
    """
    if not insist and all(figure.is_plain for figure in figures):
        return None
    searches = [
        Search(view, proposals if figure is figures[0] else (), count)
        for figure in figures
        for view in itertools.islice(figure.views(), effort.affine_views)
    ]
    for each in searches:
        if found := each.among_classics(classics, effort.affine_classics):
            return found
        if is_spent():
            break
    for done in range(effort.affine_rounds + len(searches) - 1):
        if found := searches[done % len(searches)].by_collage():
            return found
        # A figure that is nowhere near its own collage by now is no attractor.
        is_hopeful = insist or min(each.collage_misfit for each in searches) < _HOPELESS
        if is_spent() or (done >= len(searches) + 1 and not is_hopeful):
            break
    if not effort.affine_counts:
        return None
    first, *others = searches if is_hopeful else searches[:1]
    # A thin cloud is fitted only in a later view, so the best of those is finished however late it is.
    others = sorted(others, key=lambda each: each.collage_misfit)[:1] if is_spent() else others
    closest = [first.closest(effort, insist), *(each.closest(effort, False) for each in others)]
    return max(filter(None, closest), key=lambda each: (each.matches, each.score), default=None)


def as_proposed(figure: Figure, proposal: Affine) -> Finding:
    maps = _in_plane(figure, proposal)
    return finding(Trial(figure, as_matrices(maps)), maps=maps)


def _in_plane(figure: Figure, proposal: Affine) -> Maps:
    return as_rows(seen_through(figure.from_paper_frame, proposal.matrices), proposal.probabilities)


class Search:
    """`count` is the number of maps of an approximation. An exact answer may have fewer."""

    def __init__(self, figure: Figure, proposals: Sequence[Affine], count: int | None) -> None:
        charge(2e8)
        self._figure, self._count = figure, count
        self._proposals = [_in_plane(figure, proposal) for proposal in proposals]
        self._collage, self._density = Collage(figure, count or MOST_MAPS), Density(figure)
        self._fits: list[Fit] = []
        self._clouds: list[Trial] = []
        self._named: list[Finding] = []
        self._lowest_cost, self._least_undrawn = np.inf, _NEARLY_DRAWN
        self._seen: list[Float[np.ndarray, "map landmark 2"]] = []
        self.collage_misfit = np.inf
        if proposals:
            self._collage.suggest(as_matrices(np.concatenate(self._proposals)))

    def among_classics(self, classics: Classics, count: int) -> Finding | None:
        figure = self._figure
        if self._density.is_blurred or figure.is_plain:
            return None
        for entry, view, misfit in sorted(classics.fitted(figure, count), key=lambda fit: fit[2])[:2]:
            if misfit > _HOPELESS or is_spent():
                break
            view = aligned_view(figure, entry, view)
            matrices = seen_through(view, entry.matrices)
            if len(matrices) > (self._count or len(matrices)) or not polish.is_sound(matrices):
                continue
            free = self._polished(matrices)
            # A variation on a classic does not get its name.
            if polish.as_attractor(figure, matrices, 0).misfit < 1.3 * free.misfit + 0.015 and free.misfit < _HOPELESS:
                if (named := finding(Trial(figure, matrices, is_classic=True), (entry, view))).matches:
                    return named
                self._named.append(named)
            if len(matrices) <= MOST_MAPS and (found := self._if_match(free)):
                return found
        return None

    def by_collage(self) -> Finding | None:
        if self._density.is_blurred:
            return None
        for collage in self._collage.round():
            self._lowest_cost = min(self._lowest_cost, cost(collage))
            self.collage_misfit = min(self.collage_misfit, collage.misfit)
            if cost(collage) > 1.3 * self._lowest_cost or self._is_repeat(collage.matrices):
                continue
            if collage.misfit > _PROMISING or is_spent():
                self._fits.append(polish.as_attractor(self._figure, collage.matrices, 0))
            elif found := self._if_match(self._polished(collage.matrices)):
                return found
        return None

    def closest(self, effort: Effort, by_shading: bool) -> Finding | None:
        """Fits the shading, which may yet find a match, and otherwise returns the best of all."""
        figure, counts = self._figure, (self._count,) if self._count else effort.affine_counts
        shaded: list[tuple[float, Maps]] = []
        seeds = [*self._proposals, *(as_rows(fit.matrices) for fit in sorted(self._fits, key=_attractor_cost)[:8])]
        for count in counts if (by_shading and not is_spent()) or self._density.is_blurred else ():
            for maps, error in self._density.fits(count, max(effort.affine_epochs // len(counts), 1), seeds):
                shaded.append(((error + 0.004) * _PER_MAP**count, maps))
                if not self._density.is_blurred and (found := self._if_match(self._polished(as_matrices(maps)))):
                    return found
                if is_spent():
                    break
        if self._density.is_blurred and shaded:
            maps = min(shaded, key=lambda fit: fit[0])[1]
            return finding(Trial(figure, as_matrices(maps)), maps=maps)._replace(matches=False)
        fits = [
            fit for fit in self._fits if fit.misfit < np.inf and len(fit.matrices) == (self._count or len(fit.matrices))
        ]
        unnamed = [finding(Trial(figure, min(fits, key=_attractor_cost).matrices))] if fits else []
        unnamed += map(finding, sorted(self._clouds, key=lambda trial: trial.shading.error)[:1])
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

    def _polished(self, matrices: Matrices) -> Fit:
        fit = polish.as_attractor(self._figure, matrices, 10)
        if fit.misfit < _PROMISING and not self._figure.is_plain:
            exact = polish.as_attractor(self._figure, aligned(self._figure, fit.matrices), 0)
            fit = exact if exact.misfit < 1.5 * fit.misfit + 0.02 else fit
            self._collage.suggest(fit.matrices)
        self._fits.append(fit)
        return fit

    def _if_match(self, fit: Fit) -> Finding | None:
        if fit.misfit > _PROMISING or self._figure.is_plain:
            return None
        trial = Trial(self._figure, fit.matrices)
        is_nearly_drawn = not trial.matches and trial.undrawn < self._least_undrawn and not trial.is_whole
        if is_nearly_drawn and not is_spent() and trial.is_speckled:
            self._least_undrawn = trial.undrawn
            # The fringe of a thin cloud shows less of the attractor than its shading does.
            trial = Trial(self._figure, aligned_to_shading(self._figure, trial.shading.maps))
            self._clouds.append(trial)
        return finding(simplified(trial, self._collage)) if trial.matches else None


def _attractor_cost(fit: Fit) -> float:
    return (fit.misfit + 0.01) * _PER_MAP ** len(fit.matrices)
