"""From the atlas's rough views to the one whose directions are the picture's."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ifs_jax.families.escape_time.formulas import Formula
from ifs_jax.families.escape_time.search import atlas, finishing, view
from ifs_jax.families.escape_time.search.atlas import Chart, Likeness, Query
from ifs_jax.families.escape_time.search.directions import DirectionMisfit
from ifs_jax.families.escape_time.search.finishing import Lead
from ifs_jax.families.escape_time.search.halving import freedom_of, successive_halving
from ifs_jax.families.escape_time.search.objectives import Objectives
from ifs_jax.families.escape_time.search.refine import ViewFit, refine
from ifs_jax.families.escape_time.search.target import Target
from ifs_jax.families.escape_time.search.view import Vector, Vectors

# How many points each misfit samples, and over what share of the picture it averages.
_SAMPLINGS = (128, 0.06), (512, 0.02), (512, 0.006)
# A view whose directions are further off than this is not the picture's.
HOPELESS = 0.5
# In steps of an orbit: comparing two landmarks.
_PAIR = 20


class Located(NamedTuple):
    fit: ViewFit
    formula: Formula


class Locator:
    """It seeks either views of parameter planes or Julia sets, in one picture."""

    def __init__(self, target: Target, mandelbrot: bool) -> None:
        self.target, self.mandelbrot, self.rng = target, mandelbrot, np.random.default_rng(0)
        self._queries: dict[tuple[int, float], Query] = {}
        self._objectives: dict[Formula, Objectives] = {}
        self.found: list[Located] = []
        # The formulas in the order of their charts' likeness to the upright picture.
        self.ranking: list[Formula] = []
        self._last: tuple[Chart, Query, Likeness] | None = None
        # The least misfits that have been bred, and developed.
        self.record, self._developed = 1.0, HOPELESS

    def query(self, turns: int, stretch: float = 1.0) -> Query:
        if (turns, stretch) not in self._queries:
            self._queries[turns, stretch] = Query.of(self.target.landmarks(stretch), turns, stretch)
        return self._queries[turns, stretch]

    def likeness(self, chart: Chart, turns: int = 1, stretch: float = 1.0) -> Likeness:
        """The last is kept, since the whole atlas at every turn takes long."""
        query = self.query(turns, stretch)
        if not (self._last and self._last[0] is chart and self._last[1] is query):
            self.target.tally.add(_PAIR * len(query.codes) * len(chart.codes))
            self._last = chart, query, chart.likeness(query)
        return self._last[2]

    def starts(self, chart: Chart, count: int, turns: int = 1, stretch: float = 1.0) -> tuple[Vectors, np.ndarray]:
        turns = max(turns, chart.formula.plane_symmetry)
        return chart.starts(self.query(turns, stretch), self.likeness(chart, turns, stretch), count)

    def objectives(self, formula: Formula) -> Objectives:
        """Every formula is held against the same points."""
        if formula not in self._objectives:
            field, rng, tally = self.target.directions(), np.random.default_rng(0), self.target.tally
            misfits = (
                DirectionMisfit.sampled(field, *each, rng, tally, self.mandelbrot, formula) for each in _SAMPLINGS
            )
            self._objectives[formula] = Objectives(*misfits)  # type: ignore[arg-type]
        return self._objectives[formula]

    def among(self, formulas: Iterable[Formula], kept: int, turns: int = 1, stretch: float = 1.0) -> Lead | None:
        """The best view in the few charts whose landmarks are most like the picture's."""
        count = (340 if self.mandelbrot else 680) * (1 + (turns > 1))
        starts = {each: self.starts(atlas.chart(each, self.mandelbrot), count, turns, stretch) for each in formulas}
        ranking = sorted(starts, key=lambda each: -starts[each][1][:8].sum())
        self.ranking = self.ranking or ranking
        fits = filter(None, [self.fitted(formula, starts[formula][0]) for formula in ranking[:kept]])
        return self.lead(min(fits, key=lambda each: each.fit.misfit, default=None))

    def fitted(self, formula: Formula, vectors: Vectors, survivors: int = 10) -> Located | None:
        """Successive halving from these starts, and CMA-ES for the winner if it has any hope."""
        if not len(vectors):
            return None
        objectives, rng = self.objectives(formula), self.rng
        freedom = freedom_of(len(vectors), view.movable(self.mandelbrot, formula, (*view.PAPER, view.X, view.Y)))
        freedom[:, view.ROTATION] = abs(vectors[:, view.ROTATION]) > 1e-6
        freedom[:, view.STRETCH] = vectors[:, view.STRETCH] != 0
        starts = successive_halving(objectives.rough, (vectors, freedom), 2 * survivors, survivors // 2, rng, step=0.04)
        (vector,), _ = successive_halving(objectives.middle, starts, 4, 1, rng, step=0.015)
        return self.polished(vector, formula)

    def polished(self, vector: Vector, formula: Formula) -> Located:
        objectives, free = self.objectives(formula), view.movable(self.mandelbrot, formula)
        fit = refine(objectives.close, vector, free, 0.008, 6)
        if fit.misfit < 1.3 * self._developed:
            fit = refine(objectives.close, fit.vector, free, 0.005, 24)
        self.found.append(Located(fit, formula))
        return self.found[-1]

    def lead(self, located: Located | None) -> Lead | None:
        """The view with its colouring, if it is clearly the best so far."""
        if not located or located.fit.misfit > self._developed:
            return None
        self._developed = 0.9 * located.fit.misfit
        close = self.target.sample(2048, 0.008, 128, self.rng).but(mandelbrot=self.mandelbrot, formula=located.formula)
        return finishing.develop(self.target, close, located.fit, step=0.003)
