"""From many rough starts to the best Julia set or view of the Mandelbrot set."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ifs_jax.families.escape_time.formulas import QUADRATIC, Formula
from ifs_jax.families.escape_time.search import finishing, mandelbrot_starts, starts, verdict, view
from ifs_jax.families.escape_time.search.finishing import Lead
from ifs_jax.families.escape_time.search.halving import Starts, successive_halving
from ifs_jax.families.escape_time.search.objectives import Objectives, ObjectiveSampler
from ifs_jax.families.escape_time.search.palette import INNER_MEASURES
from ifs_jax.families.escape_time.search.prior import ViewPrior
from ifs_jax.families.escape_time.search.refine import ViewFit, refine
from ifs_jax.families.escape_time.search.target import Target
from ifs_jax.families.escape_time.search.view import Vectors
from ifs_jax.families.escape_time.search.whole_views import whole_starts
from ifs_jax.inference.answer import Finding
from ifs_jax.inference.scheduler import Step


class StartCounts(NamedTuple):
    starts: int
    finalists: int


USUAL, WIDE = StartCounts(32_768, 3), StartCounts(262_144, 10)


class Finisher:
    """A lead is finished as soon as it is sharp enough. If none ever is, the sharpest is judged as it stands."""

    def __init__(self, target: Target) -> None:
        self._target, self._rng = target, np.random.default_rng(0)
        self._sharpest: Lead | None = None
        self._finished: dict[Formula, float] = {}

    def steps(self, leads: Iterable[Lead | None]) -> Iterator[Step]:
        for lead in leads:
            finding = None
            if lead:
                self._sharpest = max(self._sharpest or lead, lead, key=lambda each: each.sharpness)
                if lead.sharpness > max(finishing.LEAST_SHARPNESS, 1.05 * self._finished.get(lead.misfit.formula, 0)):
                    self._finished[lead.misfit.formula] = lead.sharpness
                    finding = finishing.finish(self._target, lead, self._rng)
            yield Step(self._target.tally.take(), finding, guess=self.guess)

    def guess(self) -> Finding | None:
        if self._finished or not (lead := self._sharpest):
            return None
        return finishing.conclude(self._target, lead.misfit, lead.best)


class MultiStart:
    """Rounds of many starts for one formula, under one assumption after another, the commonest and cheapest first."""

    def __init__(
        self, target: Target, prior: ViewPrior, breadth: StartCounts, mandelbrot: bool, formula: Formula = QUADRATIC
    ) -> None:
        self._target, self._prior, self._breadth, self._mandelbrot = target, prior, breadth, mandelbrot
        self._rng, self._formula = np.random.default_rng(0), formula
        self._sampler = ObjectiveSampler(target, mandelbrot, self._rng, formula)
        self._finalists: list[ViewFit] = []
        self._leads: list[Lead] = []

    def rounds(self) -> Iterator[Lead | None]:
        own = self._mandelbrot_rounds if self._mandelbrot else self._julia_rounds
        return own() if self._formula is QUADRATIC else self._whole_rounds()

    def best_views(self) -> Vectors:
        """Those of the rounds so far."""
        vectors = np.reshape(
            [each.vector for each in (*self._finalists, *(lead.best for lead in self._leads))], (-1, view.LENGTH)
        )
        vectors[:, view.DEPTH] = self._sampler.close.depth
        return vectors

    def _whole_rounds(self) -> Iterator[Lead | None]:
        def drawn(share: float) -> Starts:
            count = int(share * self._breadth.starts) // (4 if self._mandelbrot else 1)
            return whole_starts(count, self._formula, self._mandelbrot, self._target, self._rng)

        yield from self._round(self._sampler.by_colour(32), drawn(1 / 16))
        yield from self._round(self._sampler.by_texture(32), drawn(1 / 8))
        yield from self._round(self._sampler.by_colour(48), drawn(1 / 2))

    def _julia_rounds(self) -> Iterator[Lead | None]:
        def drawn(share: float, hedge: float) -> Starts:
            prior = self._prior.hedged(hedge).closer() if hedge > 0.1 else self._prior.hedged(hedge)
            return starts.free_starts(int(share * self._breadth.starts), prior, self._target, self._rng)

        yield from self._round(self._sampler.by_colour(48), drawn(1 / 32, 0.02))
        if self._target.outline is not None:
            yield from self._round(self._sampler.by_outline(self._target.outline), drawn(1 / 16, 0.05))
        yield from self._round(self._sampler.by_texture(64), drawn(1 / 8, 0.05))
        yield from self._round(self._sampler.by_colour(48), drawn(1 / 2, 0.05))
        yield from self._iterated_views()
        for inner in INNER_MEASURES:
            yield from self._round(self._sampler.by_colour(64, inner), drawn(1 / 16, 0.02))
        yield from self._round(
            self._sampler.by_angle(), starts.with_any_radius(drawn(1 / 8, 0.02), self._rng, share=0.6)
        )
        yield from self._round(self._sampler.by_colour(128), starts.with_any_radius(drawn(1 / 4, 0.1), self._rng))
        yield from self._round(self._sampler.by_texture(48), drawn(1 / 2, 0.15))
        yield from self._iterated_views()
        yield from self._round(self._sampler.by_colour(48), drawn(1, 0.4))
        yield from self._round(self._sampler.by_texture(128), drawn(1 / 2, 0.4))
        yield from self._follow_up(self._sampler.by_texture(128), starts.neighbours, 1 / 4)
        yield from self._iterated_views()

    def _mandelbrot_rounds(self) -> Iterator[Lead | None]:
        def drawn(share: float, hedge: float) -> Starts:
            count = int(share * self._breadth.starts)
            return mandelbrot_starts.free_starts(count, self._prior.hedged(hedge), self._target, self._rng)

        yield from self._round(self._sampler.by_colour(96), drawn(1 / 16, 0.05))
        yield from self._round(self._sampler.by_texture(96), drawn(1 / 2, 0.1))
        yield from self._round(self._sampler.by_colour(128), drawn(1, 0.15))

    def _follow_up(self, objectives: Objectives, spread: Callable[..., Starts], share: float) -> Iterator[Lead | None]:
        """A round from starts that `spread` derives from the best close-ups so far, if there are any."""
        vectors = self.best_views()
        best = vectors[np.argsort(objectives.close(vectors))[:4]] * (np.arange(view.LENGTH) != view.DEPTH)
        if not len(best := best[best[:, view.ZOOM] > starts.CLOSE_UP]):
            return iter(())
        return self._round(objectives, spread(int(share * self._breadth.starts), best, self._rng))

    def _iterated_views(self) -> Iterator[Lead | None]:
        return self._follow_up(self._sampler.by_colour(96), starts.iterated_views, 1 / 16)

    def _round(self, objectives: Objectives, candidates: Starts) -> Iterator[Lead | None]:
        """It gives None where other work may come first: in place of a winner that is no better than an earlier one,
        and before one that is still blunt.
        """
        survivors = max(len(candidates[0]) // 256, 8)
        vectors, freedom = successive_halving(
            objectives.rough, candidates, 8 * survivors, 2 * survivors, self._rng, step=0.1
        )
        vectors, freedom = successive_halving(
            objectives.middle, (vectors, freedom), survivors, self._breadth.finalists, self._rng
        )
        freedom[:, [view.X, view.Y, view.STRETCH]] = True
        frees = [np.flatnonzero(free).tolist() for free in freedom]
        finalists = [
            refine(objectives.close, vector, free, 0.02, 12) for vector, free in zip(vectors, frees, strict=True)
        ]
        self._finalists += finalists
        leader = min(finalists, key=lambda finalist: finalist.misfit)
        leader = refine(objectives.close, leader.vector, leader.free, 0.015, 30)
        earlier = [lead.best.vector for lead in self._leads]
        is_new = not earlier or leader.misfit <= 0.98 * objectives.close(np.array(earlier)).min()
        if not is_new or verdict.sharpness(objectives.close, leader, self._target.unit) < finishing.LEAST_SHARPNESS / 2:
            yield None
        if is_new:
            self._leads.append(finishing.develop(self._target, self._sampler.close.but(inner=objectives.inner), leader))
            yield self._leads[-1]
