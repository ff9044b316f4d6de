"""Runs each family's search on a picture, likeliest family first, until one matches."""

import dataclasses
import logging
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from PIL import Image

from ifs_jax.errors import InputError
from ifs_jax.formats.library import Library, read_library
from ifs_jax.inference.affine.search import MOST_MAPS
from ifs_jax.inference.allowance import Allowance, counting
from ifs_jax.inference.answer import RUNNERS_UP, Answer, Box, Finding, Interrupted, RunnerUp
from ifs_jax.inference.attempts import Attempt, attempts_at
from ifs_jax.inference.drawings import Drawings
from ifs_jax.inference.effort import BRIEF, DEEP, EFFORTS, FAMILIES, GLANCE, NORMAL, ONLY_A_MATCH, SECOND_LOOK, Effort
from ifs_jax.inference.julia import shortcuts
from ifs_jax.inference.julia.search import Search
from ifs_jax.inference.reading import known_kinds
from ifs_jax.inference.regions import is_blank
from ifs_jax.models.loading import load_network
from ifs_jax.models.network import Network

# Low scores are mostly chance, so between poor fits the network's choice of family stands.
_FAMILY_HEAD_START = 0.3
_LONG_SHOT, _HEATS_FOR_LONG_SHOTS = 0.05, 3
_SOLID_SECONDS = 2.0
# No search looks at finer detail than a picture of this size holds.
_MOST_PIXELS, _LONGEST_SIDE = 4_200_000, 4096
_log = logging.getLogger(__name__)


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
        """`picture` is in RGB. With `crop`, nothing outside that box is looked at. Ctrl-C raises `Interrupted`."""
        started = time.perf_counter()
        left, top, right, bottom = whole = crop or (0, 0, *picture.size)
        if not (0 <= left < right <= picture.width and 0 <= top < bottom <= picture.height):
            size = f"{picture.width} x {picture.height}"
            raise InputError(f"the crop (left, top, right, bottom) must be a box within {size} px, not {crop}")
        picture = _reduced(picture, whole)
        if is_blank(picture):
            return Answer("none", 0.0, None, whole, time.perf_counter() - started)
        found: list[tuple[Finding, Attempt]] = []

        def answer(others: Sequence[Finding] = ()) -> Answer:
            seconds = time.perf_counter() - started
            if not found:
                return Answer("none", 0.0, None, whole, seconds)
            best, attempt = max(found, key=_merit)
            best, *others = others or [best]
            box = attempt.region
            scales = ((right - left) / picture.width, (bottom - top) / picture.height) * 2
            x, y, end_x, end_y = (round(side * scale) for side, scale in zip(box, scales, strict=True))
            return Answer(
                "match" if best.matches else "approximate",
                best.score,
                best.system,
                (x + left, y + top, end_x + left, end_y + top),
                seconds,
                tuple(other.system for other in others),
                () if best.matches else _runners_up(best, [each for each, other in found if other.region == box]),
            )

        try:
            with counting() as allowance:
                for finding, attempt in self._findings(picture, allowance):
                    found.append((finding, attempt))
                    if finding.matches and self._effort and not self._family:
                        tried = {other.family for _, other in found if other.region == attempt.region}
                        allowance.allow(GLANCE.attempt_seconds)
                        return answer(self._drawings.with_alternative(attempt.part, finding, tried))
                    if finding.matches:
                        break
        except KeyboardInterrupt:
            if not found:
                raise
            raise Interrupted(dataclasses.replace(answer(), interrupted=True)) from None
        return answer()

    def _findings(self, picture: Image.Image, allowance: Allowance) -> Iterator[tuple[Finding, Attempt]]:
        attempts = sorted(attempts_at(picture, self._network, self._family), key=lambda attempt: -attempt.weight)
        for attempt in attempts if self._effort and len(attempts) > 1 else ():
            # A tile, a carpet or a fern is quickly found, and would otherwise wait for every other search.
            if attempt.family == "affine" and (attempt.reading.is_solid or attempt.reading.has_patches):
                allowance.allow(_SOLID_SECONDS - allowance.spent)
                finding = self._drawings.affine(attempt.part, GLANCE, insist=False)
                if finding and finding.matches:
                    yield finding, attempt
        done: set[tuple[int, Effort | None]] = set()
        settled: dict[Box, str] = {}
        has_answer = False
        # A deep search of the wrong family would keep the right one waiting.
        for level in (NORMAL, DEEP) if self._effort is DEEP and not self._family else (self._effort,):
            for rank, attempt in enumerate(attempts):
                if rank and (level is None or attempt.weight < level.least_odds):
                    break
                is_long_shot = rank > 0 and attempt.weight < _LONG_SHOT
                effort = _effort_for(attempt, level, is_long_shot, attempts[0].family)
                if (rank, effort) in done or settled.get(attempt.region, attempt.family) != attempt.family:
                    continue
                if level and effort:
                    left = level.seconds - allowance.spent
                    if left <= 0 and has_answer and not (effort := _effort_when_late(attempt)):
                        continue
                    allowance.allow(left if len(attempts) == 1 else min(left, effort.attempt_seconds))
                done.add((rank, effort))
                if effort is DEEP:
                    _log.info("Searching deeper: %s (Ctrl-C gives the best so far)", attempt.family)
                for finding in filter(None, self._searched(attempt, effort, is_long_shot)):
                    if finding.settles_family:
                        settled[attempt.region] = attempt.family
                    has_answer = True
                    yield finding, attempt

    def _searched(self, attempt: Attempt, effort: Effort | None, is_long_shot: bool) -> Iterable[Finding | None]:
        if attempt.family == "lsystem":
            return self._lsystem(attempt, effort, is_long_shot)
        if attempt.family == "affine":
            return [self._affine(attempt, effort, is_long_shot)]
        return _escape_time(attempt, effort, is_long_shot)

    def _lsystem(self, attempt: Attempt, effort: Effort | None, is_long_shot: bool) -> Iterable[Finding | None]:
        is_solid = attempt.reading.is_solid and effort is NORMAL and not self._family
        if effort is None or effort is ONLY_A_MATCH or is_long_shot or is_solid:
            return [self._drawings.lsystem(attempt.part, effort)]
        return self._drawings.any_lsystem(attempt.part, effort, insist=bool(self._family) or effort is DEEP)

    def _affine(self, attempt: Attempt, effort: Effort | None, is_long_shot: bool) -> Finding | None:
        insist = attempt.is_first_region and (bool(self._family) or (effort is DEEP and not is_long_shot))
        finding = self._drawings.affine(attempt.part, effort, insist)
        # Maps can approximate anything, a window's frame too, so in a later region only a match counts.
        return finding if finding and (attempt.is_first_region or finding.matches) else None


def _reduced(picture: Image.Image, box: Box) -> Image.Image:
    """The part in the box. Of a huge one, up to a few rows and columns are left out, so that all pixels are alike."""
    left, top, right, bottom = box
    width, height = right - left, bottom - top
    excess = max(math.sqrt(width * height / _MOST_PIXELS), max(width, height) / _LONGEST_SIDE)
    factor = min(math.ceil(excess), width, height)
    return picture.reduce(factor, (left, top, right - width % factor, bottom - height % factor))


def _effort_for(attempt: Attempt, level: Effort | None, is_long_shot: bool, likeliest: str) -> Effort | None:
    """Less than the level's own, for what is unlikely."""
    if level is None:
        return None
    if attempt.family == "affine" and not attempt.is_first_region:
        return GLANCE if is_long_shot else NORMAL
    if level is NORMAL:
        return {"affine": BRIEF, "lsystem": ONLY_A_MATCH}.get(attempt.family, NORMAL) if is_long_shot else NORMAL
    if not attempt.is_first_region and attempt.weight < NORMAL.least_odds:
        return NORMAL
    if likeliest == "lsystem" and attempt.family in ("julia", "mandelbrot"):
        return NORMAL if is_long_shot else SECOND_LOOK
    return level


def _effort_when_late(attempt: Attempt) -> Effort | None:
    """The catalogue and a Julia set's first race are short, and find most."""
    if attempt.family == "lsystem":
        return ONLY_A_MATCH
    return NORMAL if attempt.family == "julia" and attempt.is_first_region else None


def _merit(found: tuple[Finding, Attempt]) -> tuple[bool, float]:
    finding, attempt = found
    return finding.matches, finding.score + _FAMILY_HEAD_START * attempt.odds


def _runners_up(best: Finding, findings: Sequence[Finding]) -> tuple[RunnerUp, ...]:
    """Searches that come to one figure score it alike, and the first stands for them."""
    distinct = {round(best.score, 3): RunnerUp(best.system, best.score)}
    for finding in findings:
        for other in (RunnerUp(finding.system, finding.score), *finding.runners_up):
            distinct.setdefault(round(other.score, 3), other)
    return tuple(sorted([*distinct.values()][1:], key=lambda other: -other.score)[:RUNNERS_UP])


def _escape_time(attempt: Attempt, effort: Effort | None, is_long_shot: bool) -> Iterator[Finding]:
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
