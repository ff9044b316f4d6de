"""The two families that draw in ink on a plain ground: their proposals, catalogues, and the choice between them."""

import dataclasses
import functools
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from PIL import Image

from ifs_jax import catalogue
from ifs_jax.formats.library import Library
from ifs_jax.inference.affine import search as affine_search
from ifs_jax.inference.affine.classics import Classics
from ifs_jax.inference.affine.figure import figures_in
from ifs_jax.inference.allowance import is_spent
from ifs_jax.inference.answer import Finding
from ifs_jax.inference.effort import GLANCE, Effort
from ifs_jax.inference.imaging import detail_correlation
from ifs_jax.inference.lsystem import search as lsystem_search
from ifs_jax.inference.lsystem.index import Index
from ifs_jax.inference.lsystem.ink import Ink
from ifs_jax.inference.marks import Marks
from ifs_jax.models.encoders.layers import Features
from ifs_jax.models.network import Network
from ifs_jax.systems import Affine, LSystem
from ifs_jax.systems.fields import frame_shape
from ifs_jax.systems.grammar import START

_PLAIN_BEAM_WIDTH = 3
# With longer steps than this share of the frame, an L-system's strokes show, and no attractor has those.
_LONGEST_STEP = 0.015
_COMPARED_SIZE = 1024
# Between redrawings that are about as close, the L-system is the better only if its steps are this many pixels long.
_HEAD_START, _VISIBLE_STEP = 0.02, 4


class Drawings:
    def __init__(
        self, network: Network | None, libraries: Sequence[Library], has_catalogue: bool, maps: int | None
    ) -> None:
        self._network, self._libraries, self._has_catalogue, self._maps = network, libraries, has_catalogue, maps

    def lsystem(self, picture: Image.Image, effort: Effort | None) -> Finding | None:
        """Among the known grammars and the network's proposals."""
        return self._known_lsystem(ink := Ink(picture), self._proposals(ink, effort), effort)

    def any_lsystem(self, picture: Image.Image, effort: Effort, insist: bool) -> Iterator[Finding]:
        """The best known grammar, and then ever better new ones. Only `insist` seeks those for scattered marks."""
        ink = Ink(picture)
        proposals = self._proposals(ink, effort)
        if known := self._known_lsystem(ink, proposals, effort):
            yield known
        if not ink.is_filled and (insist or ink.is_connected) and not (known and is_spent()):
            # It takes half a second to import, and most pictures never need it.
            from ifs_jax.inference.grammars.search import discover

            near = [known.system, *(other.system for other in known.runners_up)] if known else []
            seeds = [each for each in (*near, *proposals) if isinstance(each, LSystem) and not each.dialect]
            yield from discover(ink, seeds, effort)

    def _proposals(self, ink: Ink, effort: Effort | None) -> list[LSystem]:
        width = effort.beam_width if effort else _PLAIN_BEAM_WIDTH
        if not (width and self._network and "lsystem" in self._network.spec.families):
            return []
        (proposals,) = self._network.lsystems(_features(self._network, ink), width)
        return list(map(_without_idle_start, proposals)) if effort else proposals

    def _known_lsystem(self, ink: Ink, proposals: Sequence[LSystem], effort: Effort | None) -> Finding | None:
        if not proposals and not (effort and self._indexes):
            return None
        if effort is None:
            return lsystem_search.as_proposed(ink, proposals[0])
        return lsystem_search.search(ink, proposals, self._indexes, effort)

    def affine(self, picture: Image.Image, effort: Effort | None, insist: bool) -> Finding | None:
        """Without `insist`, a hopeless search ends early."""
        figures, proposals = figures_in(picture), []
        if self._network and "affine" in self._network.spec.families:
            (proposals,) = self._network.affines(_features(self._network, figures[0].marks))
        if effort is None:
            nearest = min(proposals, key=lambda system: abs(len(system.maps) - (self._maps or len(system.maps))))
            return affine_search.as_proposed(figures[0], nearest)
        return affine_search.search(figures, proposals, self._classics, effort, self._maps, insist)

    def with_alternative(self, picture: Image.Image, match: Finding, tried: Collection[str]) -> list[Finding]:
        """The match and, if the other family draws the picture too, that as well. The closer redrawing is first."""
        other = None
        if isinstance(match.system, LSystem) and "affine" not in tried and _step(match.system) < _LONGEST_STEP:
            other = self.affine(picture, GLANCE, insist=False)
        elif isinstance(match.system, Affine) and "lsystem" not in tried:
            other = self.lsystem(picture, GLANCE)
        if not (other and other.matches):
            return [match]
        return sorted([match, other], key=lambda finding: -_merit(picture, finding))

    @functools.cached_property
    def _indexes(self) -> list[Index]:
        own = [Index(library.grammars) for library in self._libraries if library.grammars]
        return [*own, _built_in_index()] if self._has_catalogue else own

    @functools.cached_property
    def _classics(self) -> Classics:
        own = [entry for library in self._libraries for entry in library.attractors]
        return _classics((*own, *(catalogue.attractors() if self._has_catalogue else ())))


_classics = functools.lru_cache(4)(Classics)


@functools.cache
def _built_in_index() -> Index:
    return Index(catalogue.built_in())


def _features(network: Network, marks: Marks) -> Features:
    return network.features(marks.in_paper_look(network.spec.image_size)[None])


def _without_idle_start(system: LSystem) -> LSystem:
    """A caption gives its axiom as the rule for S, whether or not S is ever rewritten."""
    if START in "".join(system.rules.values()):
        return system
    return dataclasses.replace(system, rules={letter: body for letter, body in system.rules.items() if letter != START})


def _step(system: LSystem) -> float:
    """As a share of the frame's longer side."""
    return abs(system.pose(system.screen_strokes(), *frame_shape(1000, system.aspect)).scale) / 1000


def _merit(picture: Image.Image, finding: Finding) -> float:
    """By one measure for both families, since their own scores differ in how finely they look."""
    system = finding.system
    redrawing = system.picture(min(max(picture.size), _COMPARED_SIZE))
    first, second = (np.asarray(each.convert("L"), np.float32) for each in (picture.resize(redrawing.size), redrawing))
    likeness = detail_correlation(first, second, max(redrawing.size) / 700 + 0.4)
    if not isinstance(system, LSystem):
        return likeness
    return likeness + (_HEAD_START if _step(system) * max(picture.size) >= _VISIBLE_STEP else -_HEAD_START)
