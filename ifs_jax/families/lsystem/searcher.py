"""The search for L-systems, as the scheduler sees it: among known grammars, and then for new ones."""

import functools
from collections.abc import Iterator, Sequence

from ifs_jax.families.lsystem import catalogue
from ifs_jax.families.lsystem.grammar import START, Grammar
from ifs_jax.families.lsystem.search.fitter import Fitter
from ifs_jax.families.lsystem.search.index import Index
from ifs_jax.families.lsystem.search.line_drawing import LineDrawing
from ifs_jax.families.lsystem.search.search import Breadth, as_proposed, search
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.inference.answer import Finding
from ifs_jax.inference.scheduler import Step
from ifs_jax.inference.search import WIDE_STAGE, Searcher
from ifs_jax.pictures.region import Region

_USUAL, _WIDE = Breadth(), Breadth(768)
# For a long shot, and for a figure that another family has drawn.
_ONLY_A_MATCH, _BRIEF = Breadth(least_score=0.9), Breadth(20, 0.9)
_LONG_SHOT = 0.05
_PAPERS_BEAM, _USUAL_BEAM, _WIDE_BEAM = 3, 8, 32
# Thin lines in one piece are seldom anything but a turtle's.
_IF_CONNECTED = 4
# Dense strokes merge into solid ink, which the network takes for a Julia set. The known grammars still get a turn.
_IF_DENSE = 0.3


class LSystemSearcher(Searcher):
    def probability(self, region: Region) -> float:
        return 1.0 if self.request.is_named else region.reading.kinds.get("lsystem", 0.0)

    def prior(self, region: Region) -> float:
        return 0.0 if region.is_cut else region.probability_if_whole * self.probability(region)

    def lacks_head(self, is_searched: bool) -> bool:
        return bool(self.request.network and "lsystem" not in self.request.network.spec.families)

    def search(self, region: Region) -> Iterator[Step]:
        prior, reading = self.prior(region), region.reading
        may_be_dense = reading.is_solid and not reading.is_many_coloured and not region.is_cut
        yield Step(promise=max(prior, _IF_DENSE * region.probability_if_whole * may_be_dense))
        fitter = region.prepared(_fitter)
        ink, is_long_shot = fitter.ink, prior < _LONG_SHOT
        proposals = [] if is_long_shot else self._seeds(ink, _USUAL_BEAM)
        known = self._known(fitter, proposals, _ONLY_A_MATCH if is_long_shot else _USUAL)
        is_traceable = not is_long_shot and not reading.is_solid and ink.is_connected
        yield Step(ink.tally.take(), known, prior * _IF_CONNECTED ** (is_traceable and not reading.has_patches))
        if is_traceable or self.request.is_named:
            yield from _new_grammars(fitter, known, proposals, is_wide=False)
        yield Step(promise=prior, ahead=WIDE_STAGE)
        known = self._known(fitter, proposals := self._seeds(ink, _WIDE_BEAM), _WIDE)
        yield Step(ink.tally.take(), known)
        yield from _new_grammars(fitter, known, proposals, is_wide=True)

    def proposal(self, region: Region) -> Finding | None:
        fitter = region.prepared(_fitter)
        proposals = self._proposals(fitter.ink, _PAPERS_BEAM)
        return as_proposed(fitter, proposals[0]) if proposals else None

    def alternative(self, region: Region, match: Finding, has_searched: bool) -> Iterator[Step]:
        if match.stroke is not None and not has_searched:
            finding = self._known(fitter := region.prepared(_fitter), [], _BRIEF)
            yield Step(fitter.ink.tally.take(), finding)

    def _known(self, fitter: Fitter, proposals: Sequence[LSystem], breadth: Breadth) -> Finding | None:
        return search(fitter, proposals, self._indexes, breadth) if proposals or self._indexes else None

    def _proposals(self, ink: LineDrawing, beam_width: int) -> list[LSystem]:
        if not (network := self.request.network) or self.lacks_head(True):
            return []
        return network.lsystems(network.features(ink.in_paper_look(network.spec.image_size)[None]), beam_width)[0]

    def _seeds(self, ink: LineDrawing, beam_width: int) -> list[LSystem]:
        return list(map(_without_idle_start, self._proposals(ink, beam_width)))

    @functools.cached_property
    def _indexes(self) -> list[Index]:
        own = [entry for entry in self.request.library if isinstance(entry, Grammar)]
        return [Index(own)] * bool(own) + ([built_in_index()] if self.request.catalogue else [])


@functools.cache
def built_in_index() -> Index:
    return Index(catalogue.built_in())


def _fitter(region: Region) -> Fitter:
    return Fitter(LineDrawing(region.separation))


def _new_grammars(fitter: Fitter, known: Finding | None, proposals: Sequence[LSystem], is_wide: bool) -> Iterator[Step]:
    if fitter.ink.is_filled:
        return
    # It takes half a second to import, and most pictures never need it.
    from ifs_jax.families.lsystem.discovery.search import USUAL, WIDE, discover

    near = [known.system, *known.runners_up] if known else []
    seeds = [each for each in (*near, *proposals) if isinstance(each, LSystem) and not each.dialect]
    yield from discover(fitter, seeds, WIDE if is_wide else USUAL)


def _without_idle_start(system: LSystem) -> LSystem:
    """A caption gives its axiom as the rule for S, whether or not S is ever rewritten."""
    if START in "".join(system.rules.values()):
        return system
    return system.with_fields(rules={letter: body for letter, body in system.rules.items() if letter != START})
