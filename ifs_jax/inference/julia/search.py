"""From many rough starts to the best Julia set or view of the Mandelbrot set."""

from collections.abc import Callable, Iterator

import numpy as np

from ifs_jax.inference.allowance import is_spent
from ifs_jax.inference.answer import Finding
from ifs_jax.inference.effort import Effort
from ifs_jax.inference.julia import finishing, mandelbrot_starts, starts, view
from ifs_jax.inference.julia.finishing import Lead
from ifs_jax.inference.julia.judges import Judges, Panel
from ifs_jax.inference.julia.odds import Odds
from ifs_jax.inference.julia.palette import INNER_MEASURES
from ifs_jax.inference.julia.race import Entrants, race
from ifs_jax.inference.julia.refine import Candidate, refine
from ifs_jax.inference.julia.target import Target


class Search:
    """Races under one assumption after another, the commonest and cheapest first."""

    def __init__(self, target: Target, odds: Odds, effort: Effort, mandelbrot: bool) -> None:
        self._target, self._odds, self._effort, self._mandelbrot = target, odds, effort, mandelbrot
        self._rng = np.random.default_rng(0)
        self._panel = Panel(target, mandelbrot, self._rng)
        self._finalists: list[Candidate] = []
        self._leads: list[Lead] = []

    def findings(self, heats: int | None = None) -> Iterator[Finding]:
        """At least one. The caller stops when one matches. `heats` cuts the search short."""
        finished = 0.0
        for number, lead in enumerate(self._mandelbrot_heats() if self._mandelbrot else self._julia_heats(), 1):
            if lead:
                self._leads.append(lead)
                if lead.sharpness > finishing.LEAST_SHARPNESS and lead.sharpness > 1.05 * finished:
                    finished = lead.sharpness
                    yield finishing.finish(self._target, lead, self._rng)
            if number == heats or is_spent():
                break
        if not finished:
            lead = max(self._leads, key=lambda lead: lead.sharpness)
            yield finishing.conclude(self._target, lead.misfit, lead.best)

    def _julia_heats(self) -> Iterator[Lead | None]:
        def field(share: float, hedge: float) -> Entrants:
            odds = self._odds.hedged(hedge).closer() if hedge > 0.1 else self._odds.hedged(hedge)
            return starts.free_starts(int(share * self._effort.julia_starts), odds, self._target, self._rng)

        yield self._heat(self._panel.by_colour(48), field(1 / 32, 0.02))
        if self._target.outline is not None:
            yield self._heat(self._panel.by_outline(self._target.outline), field(1 / 16, 0.05))
        yield self._heat(self._panel.by_texture(64), field(1 / 8, 0.05))
        yield self._heat(self._panel.by_colour(48), field(1 / 2, 0.05))
        yield self._echoes()
        for inner in INNER_MEASURES:
            yield self._heat(self._panel.by_colour(64, inner), field(1 / 16, 0.02))
        yield self._heat(self._panel.by_angle(), starts.with_any_radius(field(1 / 8, 0.02), self._rng, share=0.6))
        yield self._heat(self._panel.by_colour(128), starts.with_any_radius(field(1 / 4, 0.1), self._rng))
        yield self._heat(self._panel.by_texture(48), field(1 / 2, 0.15))
        yield self._echoes()
        yield self._heat(self._panel.by_colour(48), field(1, 0.4))
        yield self._heat(self._panel.by_texture(128), field(1 / 2, 0.4))
        yield self._follow_up(self._panel.by_texture(128), starts.neighbours, 1 / 4)
        yield self._echoes()

    def _mandelbrot_heats(self) -> Iterator[Lead | None]:
        def field(share: float, hedge: float) -> Entrants:
            count = int(share * self._effort.julia_starts)
            return mandelbrot_starts.free_starts(count, self._odds.hedged(hedge), self._target, self._rng)

        yield self._heat(self._panel.by_colour(96), field(1 / 16, 0.05))
        yield self._heat(self._panel.by_texture(96), field(1 / 2, 0.1))
        yield self._heat(self._panel.by_colour(128), field(1, 0.15))

    def _follow_up(self, judges: Judges, spread: Callable[..., Entrants], share: float) -> Lead | None:
        """A race from starts that `spread` derives from the best close-ups so far, if there are any."""
        vectors = np.array([each.vector for each in (*self._finalists, *(lead.best for lead in self._leads))])
        best = vectors[np.argsort(judges.close(vectors))[:4]]
        if not len(best := best[best[:, view.ZOOM] > starts.CLOSE_UP]):
            return None
        return self._heat(judges, spread(int(share * self._effort.julia_starts), best, self._rng))

    def _echoes(self) -> Lead | None:
        return self._follow_up(self._panel.by_colour(96), starts.echoes, 1 / 16)

    def _heat(self, judges: Judges, entrants: Entrants) -> Lead | None:
        """None if the winner is no better than an earlier one."""
        runners = max(len(entrants[0]) // 256, 8)
        vectors, freedom = race(judges.rough, entrants, 8 * runners, 2 * runners, self._rng, step=0.1)
        vectors, freedom = race(judges.middle, (vectors, freedom), runners, self._effort.julia_finalists, self._rng)
        freedom[:, [view.X, view.Y, view.STRETCH]] = True
        frees = [np.flatnonzero(free).tolist() for free in freedom]
        finalists = [refine(judges.close, vector, free, 0.02, 12) for vector, free in zip(vectors, frees, strict=True)]
        self._finalists += finalists
        leader = min(finalists, key=lambda finalist: finalist.misfit)
        leader = refine(judges.close, leader.vector, leader.free, 0.015, 30)
        earlier = [lead.best.vector for lead in self._leads]
        if earlier and leader.misfit > 0.98 * judges.close(np.array(earlier)).min():
            return None
        return finishing.develop(self._target, self._panel.close.but(inner=judges.inner), leader)
