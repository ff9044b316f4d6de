"""From the atlas's rough views to the one whose directions are the picture's."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ifs_jax.families.escape_time.formulas import QUADRATIC, Formula
from ifs_jax.families.escape_time.search import atlas, finishing, view
from ifs_jax.families.escape_time.search.atlas import Chart, Likeness, Query
from ifs_jax.families.escape_time.search.directions import DirectionMisfit
from ifs_jax.families.escape_time.search.finishing import Lead
from ifs_jax.families.escape_time.search.halving import freedom_of, successive_halving
from ifs_jax.families.escape_time.search.misfit import Misfit
from ifs_jax.families.escape_time.search.objectives import Objectives
from ifs_jax.families.escape_time.search.refine import ViewFit, refine
from ifs_jax.families.escape_time.search.target import Target
from ifs_jax.families.escape_time.search.view import Vector, Vectors

# How many points each misfit samples, and over what share of the picture it averages.
_SAMPLINGS = (128, 0.06), (512, 0.02), (512, 0.006)
# A view whose directions are further off than this is not the picture's.
HOPELESS = 0.6
_CONVINCING = 0.1
_NEARBY = 512
# In steps of an orbit: comparing two landmarks.
_PAIR = 20


class Located(NamedTuple):
    fit: ViewFit
    formula: Formula
    # The runners-up in the same formula.
    others: Vectors


class Locator:
    """It seeks either views of parameter planes or Julia sets, in one picture."""

    def __init__(self, target: Target, mandelbrot: bool) -> None:
        self.target, self.mandelbrot, self.rng = target, mandelbrot, np.random.default_rng(0)
        self._queries: dict[tuple[int, float], Query] = {}
        self._objectives: dict[Formula, Objectives] = {}
        self.found: list[Located] = []
        self._tried: set[Formula] = set()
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

    def among(
        self,
        formulas: Iterable[Formula],
        kept: int,
        turns: int = 1,
        stretch: float = 1.0,
        first: Sequence[Formula] = (),
    ) -> Iterator[Lead | None]:
        """The best views in the few charts whose landmarks are most like the picture's, and later in the others.

        The formulas that should come `first` do.
        """
        count = 680 * (1 + (turns > 1))
        starts = {each: self.starts(atlas.chart(each, self.mandelbrot), count, turns, stretch) for each in formulas}
        ranking = sorted(
            (each for each in starts if len(starts[each][0])),
            key=lambda each: (each not in first, -starts[each][1][:8].sum()),
        )
        yield from self._leads(ranking[:kept], starts)
        # Drawing a formula's starts says more than their landmarks do, but its loop has to be loaded.
        nearest = {each: self._nearest(each, starts[each][0]) for each in ranking[kept:]}
        yield from self._leads(sorted(nearest, key=nearest.__getitem__)[:kept], starts)

    def _nearest(self, formula: Formula, vectors: Vectors) -> float:
        rough, middle, *_ = self.objectives(formula)
        return middle(vectors[np.argsort(rough(vectors))[:20]]).min()

    def _leads(
        self, formulas: Sequence[Formula], starts: Mapping[Formula, tuple[Vectors, np.ndarray]]
    ) -> Iterator[Lead | None]:
        fits: list[Located] = []
        for formula in formulas:
            fits.append(self.fitted(formula, starts[formula][0]))
            if fits[-1].fit.misfit < _CONVINCING:
                break
        yield self.lead(min(fits, key=lambda each: each.fit.misfit, default=None))

    def fitted(self, formula: Formula, vectors: Vectors, survivors: int = 10) -> Located:
        """Successive halving from these starts, and CMA-ES for the winner if it has any hope."""
        objectives, rng = self.objectives(formula), self.rng
        freedom = freedom_of(len(vectors), view.movable(self.mandelbrot, formula, (*view.PAPER, view.X, view.Y)))
        freedom[:, view.ROTATION] = abs(vectors[:, view.ROTATION]) > 1e-6
        freedom[:, view.STRETCH] = vectors[:, view.STRETCH] != 0
        starts = successive_halving(objectives.rough, (vectors, freedom), 2 * survivors, survivors // 2, rng, step=0.04)
        vectors, _ = successive_halving(objectives.middle, starts, 5, 4, rng, step=0.015)
        return self.polished(vectors, formula)

    def polished(self, vectors: Vectors, formula: Formula) -> Located:
        """The first is fitted closely. A view that is upright or unstretched stays so."""
        close, vector = self.objectives(formula).close, view.anchored(vectors[:1], view.centres(vectors[:1]))[0]
        fit = refine(close, vector, self._free(vector, formula), 0.008, 6)
        if fit.misfit < 1.3 * self._developed:
            fit = refine(close, fit.vector, fit.free, 0.005, 24)
        self.found.append(Located(fit, formula, vectors[1:4]))
        return self.found[-1]

    def _free(self, vector: Vector, formula: Formula) -> tuple[int, ...]:
        askew = (entry for entry in (view.ROTATION, view.STRETCH) if abs(vector[entry]) > 1e-6)
        return view.movable(self.mandelbrot, formula, (*view.PAPER, view.X, view.Y, *askew))

    def _settled(self, located: Located, pixels: Misfit) -> ViewFit:
        """Directions settle c only roughly. Smooth counts, which have no phase, let the colours choose among more."""
        vectors = self.rng.choice(np.vstack([[located.fit.vector] * 4, located.others]), _NEARBY)
        freedom = freedom_of(_NEARBY, located.fit.free)
        moves = self.rng.normal(size=(_NEARBY, 2)) * self.rng.choice([0, 0.005, 0.015, 0.04], (_NEARBY, 1))
        vectors[:, view.C] += moves * np.exp(-vectors[:, view.ZOOM, None].clip(0))
        vectors[:, view.RADIUS] = 2 * view.BAND
        (vector,), _ = successive_halving(pixels.but(smooth=True), (vectors, freedom), 8, 1, self.rng, step=0.008)
        middle = self.objectives(located.formula).middle(np.array([vector, located.fit.vector]))
        return located.fit._replace(vector=vector) if middle[0] < middle[1] + _CONVINCING else located.fit

    def lead(self, located: Located | None) -> Lead | None:
        """The view with its colouring, if it is clearly the best so far."""
        # Where directions agree well, they no longer tell views apart.
        if not located or located.fit.misfit > max(
            self._developed, 2 * _CONVINCING * (located.formula not in self._tried)
        ):
            return None
        self._developed = min(self._developed, 0.9 * located.fit.misfit)
        self._tried.add(located.formula)
        close = self.target.sample(2048, 0.008, 128, self.rng).but(mandelbrot=self.mandelbrot, formula=located.formula)
        fit = located.fit
        if not self.mandelbrot and located.formula is not QUADRATIC:
            fit = self._settled(located, self.target.sample(1024, 0.02, 48, self.rng).but(formula=located.formula))
        return finishing.develop(self.target, close, fit, step=0.003, is_held=True)
