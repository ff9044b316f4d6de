"""Fits a population's leaders to the pixels, and spells the best of them as shortly as the picture allows."""

import dataclasses
import itertools

import numpy as np

from ifs_jax.families.lsystem.discovery.evolution import Individual, Population
from ifs_jax.families.lsystem.discovery.shortening import plain, shortened, symbol_count
from ifs_jax.families.lsystem.search.cascade import finalists, ranked
from ifs_jax.families.lsystem.search.fit import Fit
from ifs_jax.families.lsystem.search.fitter import Fitter
from ifs_jax.families.lsystem.search.verdict import same_figure
from ifs_jax.parallel import thread_map

_REDRAWN, _REDRAWN_A_NICHE, _SHORTENED = 24, 3, 3
# As `finalists` counts them, so that most of those redrawn get a close look.
_CASCADE_SIZE = 60
# A misfit that may be a match, and how many shorter grammars then get a second look.
_NEARLY, _SHORTER_RIVALS = 0.05, 5
_MOST_SYMBOLS = 5e6
# A step in pixels, and the misfit that is put down to the program that drew the picture.
_SHORTEST_SEEN, _SOFTENING = 0.9, 0.015


class Redrawer:
    def __init__(self, fitter: Fitter, population: Population) -> None:
        self._fitter, self._population = fitter, population
        self._seen: set[float] = set()
        self._standard: Fit | None = None

    def new_fits(self) -> list[Fit]:
        """Of leaders not fitted before, the best first. There are none if all are far behind an earlier fit."""
        news = list(itertools.islice((each for each in self._leaders() if each.figure not in self._seen), _REDRAWN))
        self._seen.update(each.figure for each in news)
        starts = [plain(self._population.fit_of(each)) for each in news]
        if not starts or not (fits := finalists(self._fitter, starts, _CASCADE_SIZE, self._standard)):
            return []
        fits[:_SHORTENED] = map(shortened, fits[:_SHORTENED])
        standard = self._fitter.middle.refine(fits[0], 0)
        self._standard = min(self._standard or standard, standard, key=lambda fit: fit.misfit)
        if fits[0].misfit > _NEARLY:
            return fits
        return self._without_unseen_iterations(ranked([*fits, *self._shorter_rivals(fits[0], standard)]))

    def _leaders(self) -> list[Individual]:
        highest = 2 * self._population.lowest_cost + 0.01
        return list(itertools.takewhile(lambda each: each.cost < highest, self._population.leaders(_REDRAWN_A_NICHE)))

    def _shorter_rivals(self, leader: Fit, standard: Fit) -> list[Fit]:
        """Shorter grammars, with as many strokes as the leader. At another depth they may have seemed worse."""
        wanted, forms = len(leader.system.strokes()), []
        for each in self._leaders()[: 4 * _REDRAWN]:
            system = plain(self._population.fit_of(each)).system
            if symbol_count(system) < symbol_count(leader.system):
                strokes, symbols, _ = system.turtle.sizes(system.iterations + 4).T
                counts = np.flatnonzero(
                    (strokes > 0.45 * wanted) & (strokes < 1.5 * wanted) & (symbols < _MOST_SYMBOLS)
                )
                forms += [dataclasses.replace(system, iterations=int(count)) for count in counts[-1:]]
        fits = thread_map(self._fitter.from_scratch, sorted(forms, key=symbol_count)[:_SHORTER_RIVALS])
        return [shortened(self._fitter.exactly(fit)) for fit in fits if fit.misfit < 1.5 * standard.misfit + 0.005]

    def _without_unseen_iterations(self, fits: list[Fit]) -> list[Fit]:
        """Steps shorter than a pixel can mimic how another program softens its lines, and so score a little better."""
        fitter, best, leader = self._fitter, fits[0], fits[0]
        while abs(best.pose.scale) < _SHORTEST_SEEN and best.system.iterations > 1:
            fewer = dataclasses.replace(best.system, iterations=best.system.iterations - 1)
            fit = fitter.exactly(fitter.from_scratch(fewer))
            if fit.misfit > leader.misfit + _SOFTENING or not same_figure(fitter.ink, leader, fit):
                break
            best = plain(fit)
        return [best, *(fit for fit in fits[1:] if fit.misfit > best.misfit or not same_figure(fitter.ink, best, fit))]
