"""The searches for Julia sets and for views of the Mandelbrot set, as the scheduler sees them."""

from collections.abc import Iterator

import numpy as np

from ifs_jax.families.escape_time.search import shortcuts
from ifs_jax.families.escape_time.search.prior import ViewPrior, usual_prior
from ifs_jax.families.escape_time.search.search import USUAL, WIDE, MultiStart
from ifs_jax.families.escape_time.search.target import Target
from ifs_jax.families.escape_time.system import Julia
from ifs_jax.inference.answer import Finding
from ifs_jax.inference.scheduler import Step
from ifs_jax.inference.search import WIDE_STAGE, Searcher
from ifs_jax.models.heads import julia_from_parameters
from ifs_jax.pictures.reading import Reading, known_kinds
from ifs_jax.pictures.region import Region


class _EscapeTimeSearcher(Searcher):
    # The network's name for the family.
    kind: str

    def probability(self, region: Region) -> float:
        return 1.0 if self.request.is_named else region.reading.kinds.get(self.kind, 0.0)

    def lacks_head(self, is_searched: bool) -> bool:
        return bool(self.request.network and self.kind not in known_kinds(self.request.network))

    def _stages(self, region: Region, mandelbrot: bool) -> Iterator[Step]:
        target, prior = region.prepared(_target), view_prior(region.reading)
        yield from MultiStart(target, prior, USUAL, mandelbrot).steps()
        yield Step(ahead=WIDE_STAGE)
        yield from MultiStart(target, prior, WIDE, mandelbrot).steps()


class JuliaSearcher(_EscapeTimeSearcher):
    kind = "julia"

    def search(self, region: Region) -> Iterator[Step]:
        yield Step(promise=self.prior(region))
        if (target := region.prepared(_target)).aspect == 1:
            finding = shortcuts.in_paper_framing(target, _paper_guess(region.reading))
            yield Step(target.tally.take(), finding)
        yield from self._stages(region, mandelbrot=False)

    def proposal(self, region: Region) -> Finding:
        target, reading = region.prepared(_target), region.reading
        if (guess := _paper_guess(reading)) and (target.aspect == 1 or not reading.histograms):
            return shortcuts.as_proposed(target, guess)
        return shortcuts.likeliest(target, view_prior(reading), mandelbrot=False)


class MandelbrotSearcher(_EscapeTimeSearcher):
    kind = "mandelbrot"

    def search(self, region: Region) -> Iterator[Step]:
        yield Step(promise=self.prior(region))
        yield from self._stages(region, mandelbrot=True)

    def proposal(self, region: Region) -> Finding:
        return shortcuts.likeliest(region.prepared(_target), view_prior(region.reading), mandelbrot=True)


def view_prior(reading: Reading) -> ViewPrior:
    return ViewPrior(reading.histograms) if reading.histograms else usual_prior()


def _target(region: Region) -> Target:
    return Target(region.picture)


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
