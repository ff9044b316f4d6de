"""The searches for Julia sets and for parameter planes, as the scheduler sees them."""

import abc
import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ifs_jax.families.escape_time.formulas import QUADRATIC, Formula, formula_of
from ifs_jax.families.escape_time.search import atlas, close_ups, shortcuts, whole_views
from ifs_jax.families.escape_time.search.finishing import Lead
from ifs_jax.families.escape_time.search.locating import Locator
from ifs_jax.families.escape_time.search.prior import ViewPrior, usual_prior
from ifs_jax.families.escape_time.search.search import USUAL, WIDE, Finisher, MultiStart, StartCounts
from ifs_jax.families.escape_time.search.starts import CLOSE_UP
from ifs_jax.families.escape_time.search.target import target_of
from ifs_jax.families.escape_time.system import EscapeTime, Julia, Mandelbrot
from ifs_jax.inference.answer import Finding
from ifs_jax.inference.scheduler import Step
from ifs_jax.inference.search import WIDE_STAGE, Searcher
from ifs_jax.inference.verdict import Verifier
from ifs_jax.models.heads import julia_from_parameters
from ifs_jax.models.view_head import AXES
from ifs_jax.pictures.reading import Reading, known_kinds
from ifs_jax.pictures.region import Region

# The network knows only z^2 + c, and no deep zoom. So each kind first gets this share of what it gives to both.
_MISTAKEN = 0.4
# From this zoom on, a view may have look-alikes: in the other family, and elsewhere in its own.
_CONVERTIBLE, _AMBIGUOUS = 5.0, 200.0
# How often normal effort may breed close-ups.
_USUAL_BROODS = 6


class _EscapeTimeSearcher(Searcher):
    # The network's name for the family.
    kind: str
    mandelbrot: bool

    def probability(self, region: Region) -> float:
        if self.request.is_named or self.request.formula:
            return 1.0
        return region.reading.kinds.get(self.kind, 0.0)

    def search(self, region: Region) -> Iterator[Step]:
        yield Step(promise=self._hedged(region, _MISTAKEN))
        finisher = Finisher(target := region.prepared(target_of))
        locator, formulas = Locator(target, self.mandelbrot), self._formulas()
        if QUADRATIC in formulas:
            yield from self._search(region, finisher, locator, formulas)
        else:
            yield from finisher.steps(self._upright(locator, formulas))
            yield from finisher.steps(self._askew(locator, formulas))
            yield from finisher.steps(self._rounds(region, formulas[0]))
            yield Step(ahead=WIDE_STAGE, guess=finisher.guess)
            yield from finisher.steps(self._rounds(region, formulas[0], WIDE))

    def alternative(self, region: Region, match: Finding, has_searched: bool) -> Iterator[Step]:
        if isinstance(system := match.system, EscapeTime) and not system.formula and system.zoom > _CONVERTIBLE:
            target = region.prepared(target_of)
            yield from Finisher(target).steps(close_ups.converted(target, system))

    def lacks_head(self, is_searched: bool) -> bool:
        return bool(self.request.network and self.kind not in known_kinds(self.request.network))

    @abc.abstractmethod
    def _search(
        self, region: Region, finisher: Finisher, locator: Locator, formulas: Sequence[Formula]
    ) -> Iterator[Step]:
        """The search among formulas that include z^2 + c."""

    def _formulas(self) -> Sequence[Formula]:
        return [formula_of(self.request.formula)] if self.request.formula else atlas.charted(self.mandelbrot)

    def _hedged(self, region: Region, share: float) -> float:
        return max(self.prior(region), share * region.probability * region.reading.escape_time)

    def _rounds(self, region: Region, formula: Formula, breadth: StartCounts = USUAL) -> Iterator[Lead | None]:
        prior = view_prior(region.reading)
        return MultiStart(region.prepared(target_of), prior, breadth, self.mandelbrot, formula).rounds()

    def _upright(self, locator: Locator, formulas: Sequence[Formula]) -> Iterator[Lead | None]:
        return locator.among(formulas, 2 if self.mandelbrot else 3, first=self._symmetric(locator))

    def _askew(self, locator: Locator, formulas: Sequence[Formula]) -> Iterator[Lead | None]:
        """Views that fit a square of the plane to an oblong picture, and turned ones of the likeliest formulas."""
        if abs(np.log(aspect := locator.target.aspect)) > 0.1:
            yield next(locator.among(formulas, 2, stretch=aspect))
        likeliest = dict.fromkeys(each.formula for each in sorted(locator.found, key=lambda each: each.fit.misfit))
        yield next(locator.among([each for each in likeliest if each is not QUADRATIC][:2], 2, close_ups.TURNS))

    def _symmetric(self, locator: Locator) -> list[Formula]:
        """The formulas that the picture's rotational symmetry singles out."""
        order = whole_views.rotational_symmetry(locator.target)[0]
        formulas = whole_views.with_symmetry(order, self.mandelbrot) if order > 2 - self.mandelbrot else []
        return [] if self.request.formula else formulas

    def _whole_sets(self, region: Region, formulas: Iterable[Formula], rounds: int) -> Iterator[Lead | None]:
        for formula in dict.fromkeys(formulas):
            yield from itertools.islice(self._rounds(region, formula), rounds * (formula is not QUADRATIC))

    def _first_look(self, region: Region, locator: Locator, upright: Iterator[Lead | None]) -> Iterator[Lead | None]:
        """The atlas has no high powers."""
        uncharted = [each for each in self._symmetric(locator) if each not in atlas.charted(self.mandelbrot)]
        yield from self._whole_sets(region, uncharted, 2)
        yield next(upright)

    def _second_look(self, region: Region, locator: Locator, upright: Iterator[Lead | None]) -> Iterator[Lead | None]:
        yield from upright
        nearest = sorted(locator.found, key=lambda each: each.fit.misfit)[:1]
        yield from self._whole_sets(region, [*self._symmetric(locator), *(each.formula for each in nearest)], 1)


class JuliaSearcher(_EscapeTimeSearcher):
    kind, mandelbrot = "julia", False

    def _search(
        self, region: Region, finisher: Finisher, locator: Locator, formulas: Sequence[Formula]
    ) -> Iterator[Step]:
        if (target := locator.target).aspect == 1:
            finding = shortcuts.in_paper_framing(target, _paper_guess(region.reading))
            yield Step(target.tally.take(), finding)
        multistart, upright = (
            MultiStart(target, view_prior(region.reading), USUAL, False),
            self._upright(locator, formulas),
        )
        rounds, broods = multistart.rounds(), close_ups.in_julia_sets(locator, multistart.best_views)
        is_close_up = _close_up_probability(region) > 0.2
        first = [
            itertools.islice(rounds, 1 if target.outline is None else 3),
            self._first_look(region, locator, upright),
        ]
        # No whole set of z^2 + c has more symmetry than a half turn.
        yield from finisher.steps(itertools.chain(*first[:: -1 if self._symmetric(locator) else 1]))
        yield from finisher.steps(itertools.islice(rounds, 2))
        yield from finisher.steps(itertools.islice(broods, 1 * is_close_up))
        yield from finisher.steps(self._second_look(region, locator, upright))
        yield Step(promise=self._hedged(region, _MISTAKEN / 4), guess=finisher.guess)
        yield from finisher.steps(itertools.islice(rounds, 3))
        yield from finisher.steps(itertools.islice(broods, 2 * is_close_up))
        yield from finisher.steps(self._askew(locator, formulas))
        yield from finisher.steps(rounds)
        yield from finisher.steps(itertools.islice(broods, _USUAL_BROODS * is_close_up))
        yield Step(ahead=WIDE_STAGE, guess=finisher.guess)
        for lead in self._rounds(region, QUADRATIC, WIDE):
            yield from finisher.steps(itertools.chain([lead], itertools.islice(broods, 2)))

    def proposal(self, region: Region) -> Finding:
        target, reading = region.prepared(target_of), region.reading
        if (guess := _paper_guess(reading)) and (target.aspect == 1 or not reading.histograms):
            return shortcuts.as_proposed(target, guess)
        return shortcuts.likeliest(target, view_prior(reading), mandelbrot=False)


class MandelbrotSearcher(_EscapeTimeSearcher):
    kind, mandelbrot = "mandelbrot", True

    def search(self, region: Region) -> Iterator[Step]:
        for step in super().search(region):
            match = step.finding if step.finding and step.finding.matches else None
            if (
                match
                and isinstance(match.system, Mandelbrot)
                and not match.system.formula
                and match.system.zoom > _AMBIGUOUS
                and (passes := region.prepared(Verifier).confirms)(match)
            ):
                step = step._replace(finding=close_ups.shallowest(region.prepared(target_of), match, passes))
            yield step

    def _search(
        self, region: Region, finisher: Finisher, locator: Locator, formulas: Sequence[Formula]
    ) -> Iterator[Step]:
        multistart = MultiStart(locator.target, view_prior(region.reading), USUAL, True)
        rounds, upright = multistart.rounds(), self._upright(locator, formulas)
        broods, close_up = close_ups.in_plane(locator, multistart.best_views), _close_up_probability(region)
        yield from finisher.steps(self._first_look(region, locator, upright))
        yield from finisher.steps(itertools.islice(rounds, 1))
        yield from finisher.steps(itertools.islice(broods, 2 * (close_up > 0.5)))
        yield from finisher.steps(self._second_look(region, locator, upright))
        # Of the close-ups that people publish, most are of the Mandelbrot set.
        yield Step(promise=self._hedged(region, max(close_up, _MISTAKEN / 4)), guess=finisher.guess)
        yield from finisher.steps(itertools.islice(rounds, 1))
        yield from finisher.steps(self._askew(locator, formulas))
        yield from finisher.steps(itertools.islice(broods, _USUAL_BROODS // 2))
        yield from finisher.steps(itertools.islice(rounds, 2))
        yield from finisher.steps(itertools.islice(broods, _USUAL_BROODS // 2))
        yield from finisher.steps(rounds)
        yield Step(ahead=WIDE_STAGE / 2, guess=finisher.guess)
        yield from finisher.steps(broods)

    def proposal(self, region: Region) -> Finding:
        return shortcuts.likeliest(region.prepared(target_of), view_prior(region.reading), mandelbrot=True)


def _close_up_probability(region: Region) -> float:
    return float(view_prior(region.reading).histograms["zoom"][AXES["zoom"].centres > CLOSE_UP].sum())


def view_prior(reading: Reading) -> ViewPrior:
    return ViewPrior(reading.histograms) if reading.histograms else usual_prior()


def _paper_guess(reading: Reading) -> Julia | None:
    """The paper's head knows only the paper's framing. If the view head sees that framing, it lends its better c."""
    if reading.julia_parameters is None:
        return None
    guess, prior = julia_from_parameters(reading.julia_parameters), view_prior(reading)
    if not reading.histograms:
        return guess
    others = [prior.likeliest(name) for name in ("right", "up", "turn", "stretch")]
    is_papers = np.abs([prior.likeliest("zoom") - np.log(guess.zoom), *others]).max() < 0.2
    return guess.with_fields(c=prior.likeliest_c()) if is_papers else None
