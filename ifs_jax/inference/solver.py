"""Runs each family's search on a picture, likeliest family first, until one matches."""

import functools
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image

from ifs_jax import catalogue
from ifs_jax.errors import InputError
from ifs_jax.formats.library import read_library
from ifs_jax.inference.answer import Answer, Box, Finding
from ifs_jax.inference.effort import EFFORTS
from ifs_jax.inference.julia import shortcuts
from ifs_jax.inference.julia.search import Search
from ifs_jax.inference.julia.target import Target
from ifs_jax.inference.lsystem import search as lsystem_search
from ifs_jax.inference.lsystem.index import Index
from ifs_jax.inference.lsystem.ink import Ink
from ifs_jax.inference.paper import without_grid
from ifs_jax.inference.reading import Reading, known_kinds, read
from ifs_jax.inference.regions import candidate_regions, is_blank, touches_edge, without_labels
from ifs_jax.models.loading import load_network
from ifs_jax.models.network import Network
from ifs_jax.models.view_head import KINDS
from ifs_jax.systems.grammar import Grammar

_PLAIN_BEAM_WIDTH = 3
# Low scores are mostly chance, so between poor fits the network's choice of family stands.
_FAMILY_HEAD_START = 0.3
# Each region after the first is this much less likely.
_LATER_REGION = 0.04
_HEATS_FOR_LONG_SHOTS = 3


class Solver:
    """Holds the network and the catalogue, so that many pictures share their loading."""

    def __init__(
        self,
        network: Network | None,
        effort: str = "normal",
        family: str | None = None,
        libraries: Sequence[Sequence[Grammar]] = (),
    ) -> None:
        """Without a network, the search starts from what is usual in people's pictures."""
        if effort not in EFFORTS:
            raise InputError(f"effort must be one of {', '.join(EFFORTS)}, not {effort!r}")
        if family not in (None, *KINDS):
            raise InputError(f"family must be one of {', '.join(KINDS)}, not {family!r}")
        if network and family not in (None, *known_kinds(network)):
            raise InputError(f"the network was trained with no {family} head (paradigm {network.spec.paradigm})")
        self._network, self._effort, self._family, self._libraries = network, EFFORTS[effort], family, libraries

    @classmethod
    def from_files(
        cls, checkpoint: Path | None, effort: str, family: str | None, libraries: Sequence[Path]
    ) -> "Solver":
        return cls(load_network(checkpoint), effort, family, [read_library(path) for path in libraries])

    def solve(self, picture: Image.Image, crop: Box | None = None) -> Answer:
        """`picture` is in RGB. With `crop`, nothing outside that box is looked at."""
        started = time.perf_counter()
        left, top, right, bottom = whole = crop or (0, 0, *picture.size)
        if not (0 <= left < right <= picture.width and 0 <= top < bottom <= picture.height):
            size = f"{picture.width} x {picture.height}"
            raise InputError(f"the crop (left, top, right, bottom) must be a box within {size} px, not {crop}")
        picture = picture.crop(crop) if crop else picture
        if is_blank(picture):
            return Answer("none", 0.0, None, whole, time.perf_counter() - started)
        found: list[tuple[bool, float, int, Finding, Box]] = []
        for finding, box, odds in self._findings(picture):
            found.append((finding.matches, finding.score + _FAMILY_HEAD_START * odds, -len(found), finding, box))
            if finding.matches:
                break
        *_, best, box = max(found)
        region, seconds = (box[0] + left, box[1] + top, box[2] + left, box[3] + top), time.perf_counter() - started
        return Answer("match" if best.matches else "approximate", best.score, best.system, region, seconds)

    def _findings(self, picture: Image.Image) -> Iterator[tuple[Finding, Box, float]]:
        """Each with its region, and the odds of its family there."""
        attempts = []
        for rank, region in enumerate(candidate_regions(picture)):
            part = without_labels(picture.crop(region))
            reading, target = read(self._network, part), functools.cache(functools.partial(Target, part))
            for family, odds in ({self._family: 1.0} if self._family else reading.kinds).items():
                # Lines that run into a frame show that the frame is part of the drawing.
                if family != "lsystem" or part.size == picture.size or not touches_edge(without_grid(part)):
                    attempts.append((odds * _LATER_REGION ** min(rank, 1), odds, family, region, part, reading, target))
        attempts.sort(key=lambda attempt: -attempt[0])
        for rank, (weight, odds, family, region, part, reading, target) in enumerate(attempts):
            if rank and (self._effort is None or weight < self._effort.least_odds):
                break
            if family == "lsystem":
                yield self._lsystem(part), region, odds
            else:
                is_long_shot = rank > 0 and weight < 0.05
                for finding in self._escape_time(target(), reading, family == "mandelbrot", is_long_shot):
                    yield finding, region, odds

    def _escape_time(self, target: Target, reading: Reading, mandelbrot: bool, is_long_shot: bool) -> Iterator[Finding]:
        guess, may_be_papers = reading.paper_guess, not mandelbrot and target.aspect == 1
        if self._effort is None:
            if guess and not mandelbrot and (may_be_papers or not reading.view_odds):
                yield shortcuts.as_proposed(target, guess)
            else:
                yield shortcuts.likeliest(target, reading.odds, mandelbrot)
            return
        if may_be_papers and (finding := shortcuts.in_paper_framing(target, guess)):
            yield finding
        search = Search(target, reading.odds, self._effort, mandelbrot)
        yield from search.findings((1 if mandelbrot else _HEATS_FOR_LONG_SHOTS) if is_long_shot else None)

    def _lsystem(self, picture: Image.Image) -> Finding:
        ink, proposals = Ink(picture), []
        if self._network:
            features = self._network.features(ink.in_paper_look(self._network.spec.image_size)[None])
            (proposals,) = self._network.lsystems(
                features, self._effort.beam_width if self._effort else _PLAIN_BEAM_WIDTH
            )
        if self._effort is None:
            return lsystem_search.as_proposed(ink, proposals[0])
        return lsystem_search.search(ink, proposals, self._indexes, self._effort.lsystem_shortlist)

    @functools.cached_property
    def _indexes(self) -> list[Index]:
        return [*map(Index, self._libraries), _built_in_index()]


@functools.cache
def _built_in_index() -> Index:
    return Index(catalogue.built_in())
