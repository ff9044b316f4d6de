"""Runs each family's search on a picture, likeliest family first, until one matches."""

import functools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from ifs_jax.errors import InputError
from ifs_jax.formats.library import Library, read_library
from ifs_jax.inference.affine.search import MOST_MAPS
from ifs_jax.inference.answer import Answer, Box, Finding
from ifs_jax.inference.drawings import Drawings
from ifs_jax.inference.effort import DEEP, EFFORTS, NORMAL, Effort
from ifs_jax.inference.julia import shortcuts
from ifs_jax.inference.julia.search import Search
from ifs_jax.inference.julia.target import Target
from ifs_jax.inference.paper import without_grid
from ifs_jax.inference.reading import Reading, known_kinds, read
from ifs_jax.inference.regions import candidate_regions, is_blank, touches_edge, without_labels
from ifs_jax.models.loading import load_network
from ifs_jax.models.network import Network
from ifs_jax.models.view_head import KINDS

FAMILIES = (*KINDS, "affine")
# Low scores are mostly chance, so between poor fits the network's choice of family stands.
_FAMILY_HEAD_START = 0.3
# Each region after the first is this much less likely.
_LATER_REGION = 0.04
_HEATS_FOR_LONG_SHOTS = 3


class _Attempt(NamedTuple):
    """One family in one region. `odds` are the family's there, and `weight` counts the region's too."""

    family: str
    odds: float
    weight: float
    region: Box
    part: Image.Image
    reading: Reading
    target: Callable[[], Target]


class Solver:
    """Holds the network and the catalogue, so that many pictures share their loading."""

    def __init__(
        self,
        network: Network | None,
        effort: str = "normal",
        family: str | None = None,
        libraries: Sequence[Library] = (),
        catalogue: bool = True,
        maps: int | None = None,
    ) -> None:
        """Without a network, the search starts from what is usual in people's pictures."""
        if effort not in EFFORTS:
            raise InputError(f"effort must be one of {', '.join(EFFORTS)}, not {effort!r}")
        if family not in (None, *FAMILIES):
            raise InputError(f"family must be one of {', '.join(FAMILIES)}, not {family!r}")
        if maps is not None:
            if family not in (None, "affine"):
                raise InputError(f"only affine systems have a number of maps, so the family cannot be {family}")
            if maps not in range(2, MOST_MAPS + 1):
                raise InputError(f"maps must be a whole number from 2 to {MOST_MAPS}, not {maps!r}")
            family, maps = "affine", int(maps)
        # The affine search can do without the network.
        needs_head = family and (family != "affine" or effort == "none")
        if network and needs_head and family not in (*network.spec.families, *known_kinds(network)):
            raise InputError(f"the network was trained with no {family} head (paradigm {network.spec.paradigm})")
        self._network, self._effort, self._family = network, EFFORTS[effort], family
        self._drawings = Drawings(network, libraries, catalogue, maps)

    @classmethod
    def from_files(
        cls,
        checkpoint: Path | None,
        effort: str,
        family: str | None,
        libraries: Sequence[Path],
        catalogue: bool = True,
        maps: int | None = None,
    ) -> "Solver":
        return cls(load_network(checkpoint), effort, family, list(map(read_library, libraries)), catalogue, maps)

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
        found: list[tuple[bool, float, int, Finding, _Attempt]] = []
        for finding, attempt in self._findings(picture):
            merit = finding.score + _FAMILY_HEAD_START * attempt.odds
            found.append((finding.matches, merit, -len(found), finding, attempt))
            if finding.matches:
                break
        if not found:
            return Answer("none", 0.0, None, whole, time.perf_counter() - started)
        *_, best, attempt = max(found)
        others: list[Finding] = []
        if best.matches and self._effort and not self._family:
            tried = {other.family for *_, other in found if other.region == attempt.region}
            best, *others = self._drawings.with_alternative(attempt.part, best, self._effort, tried)
        box = attempt.region
        return Answer(
            "match" if best.matches else "approximate",
            best.score,
            best.system,
            (box[0] + left, box[1] + top, box[2] + left, box[3] + top),
            time.perf_counter() - started,
            tuple(other.system for other in others),
        )

    def _findings(self, picture: Image.Image) -> Iterator[tuple[Finding, _Attempt]]:
        attempts = sorted(self._attempts(picture), key=lambda attempt: -attempt.weight)
        # A deep search of the wrong family would keep the right one waiting.
        is_deep = self._effort is DEEP
        for level in (NORMAL, DEEP) if is_deep and not self._family else (self._effort,):
            for rank, attempt in enumerate(attempts):
                if rank and (level is None or attempt.weight < level.least_odds):
                    break
                is_remote = attempt.weight < min(attempt.odds, NORMAL.least_odds)
                effort = NORMAL if is_deep and is_remote else level
                is_long_shot = rank > 0 and attempt.weight < 0.05
                findings: Iterable[Finding | None]
                if attempt.family == "lsystem":
                    findings = [self._drawings.lsystem(attempt.part, effort)]
                elif attempt.family == "affine":
                    findings = [self._affine(attempt, effort, is_long_shot)]
                else:
                    findings = _escape_time(attempt, effort, is_long_shot)
                yield from ((finding, attempt) for finding in findings if finding)

    def _affine(self, attempt: _Attempt, effort: Effort | None, is_long_shot: bool) -> Finding | None:
        if attempt.weight == attempt.odds:
            insist = bool(self._family) or (effort is DEEP and not is_long_shot)
            return self._drawings.affine(attempt.part, effort, insist)
        # Maps can approximate anything, a window's frame too, so in a later region only a match counts.
        finding = self._drawings.affine_glance(attempt.part) if effort else None
        return finding if finding and finding.matches else None

    def _attempts(self, picture: Image.Image) -> Iterator[_Attempt]:
        for rank, region in enumerate(candidate_regions(picture)):
            part = without_labels(picture.crop(region))
            if is_blank(part):
                continue
            reading, target = read(self._network, part), functools.cache(functools.partial(Target, part))
            for family, odds in ({self._family: 1.0} if self._family else reading.kinds).items():
                # Lines that run into a frame show that the frame is part of the drawing.
                if family != "lsystem" or part.size == picture.size or not touches_edge(without_grid(part)):
                    yield _Attempt(family, odds, odds * _LATER_REGION ** min(rank, 1), region, part, reading, target)


def _escape_time(attempt: _Attempt, effort: Effort | None, is_long_shot: bool) -> Iterator[Finding]:
    target, reading, mandelbrot = attempt.target(), attempt.reading, attempt.family == "mandelbrot"
    guess, may_be_papers = reading.paper_guess, not mandelbrot and target.aspect == 1
    if effort is None:
        if guess and not mandelbrot and (may_be_papers or not reading.view_odds):
            yield shortcuts.as_proposed(target, guess)
        else:
            yield shortcuts.likeliest(target, reading.odds, mandelbrot)
        return
    if may_be_papers and (finding := shortcuts.in_paper_framing(target, guess)):
        yield finding
    search = Search(target, reading.odds, effort, mandelbrot)
    yield from search.findings((1 if mandelbrot else _HEATS_FOR_LONG_SHOTS) if is_long_shot else None)
