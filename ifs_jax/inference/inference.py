"""The inference of one picture, as a stream of events that can be stopped and taken further."""

import dataclasses
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from PIL import Image

from ifs_jax.errors import InputError
from ifs_jax.inference.answer import RUNNERS_UP, Advance, Answer, Candidate, Event, Finding, RunnerUp
from ifs_jax.inference.scheduler import Scheduler, Step, Task
from ifs_jax.inference.search import Searcher
from ifs_jax.inference.verdict import merit_among_matches
from ifs_jax.models.network import Network
from ifs_jax.pictures.boxes import is_blank
from ifs_jax.pictures.imaging import Box
from ifs_jax.pictures.region import Region, regions_of

# Low scores are mostly chance, so between poor fits the network's choice of family stands.
_FAMILY_HEAD_START = 0.3
# The work that another family gets, once one has matched.
_ALTERNATIVE_EFFORT = 1.6
# No search looks at finer detail than a picture of this size holds.
_MOST_PIXELS, _LONGEST_SIDE = 4_200_000, 4096


class _Pair(NamedTuple):
    family: str
    searcher: Searcher
    region: Region


class Inference:
    """`picture` is in RGB. With `crop`, nothing outside that box is looked at."""

    def __init__(
        self, picture: Image.Image, crop: Box | None, network: Network | None, searchers: Mapping[str, Searcher]
    ) -> None:
        self._started = time.perf_counter()
        left, top, right, bottom = self._crop = crop or (0, 0, *picture.size)
        if not (0 <= left < right <= picture.width and 0 <= top < bottom <= picture.height):
            size = f"{picture.width} x {picture.height}"
            raise InputError(f"the crop (left, top, right, bottom) must be a box within {size} px, not {crop}")
        self._picture = _reduced(picture, self._crop)
        regions = [] if is_blank(self._picture) else regions_of(self._picture, network)
        pairs = (_Pair(family, searcher, region) for region in regions for family, searcher in searchers.items())
        # Until a region is read, its own probability bounds the promise of every search in it.
        self._pairs = {
            Task(_steps(pair), 1.0 if regions[0].is_cut else pair.region.probability, pair.region): pair
            for pair in pairs
        }
        self._scheduler = Scheduler(self._pairs)
        self._found: list[tuple[Finding, _Pair]] = []
        self._alternatives: list[Finding] = []

    def events(self, effort: float) -> Iterator[Event]:
        """Searches until `effort` is spent in all, and ends with the answer. It may be left at any event, and be
        called again to go on, with the same effort or more.
        """
        if not effort:
            self._propose()
        elif not self._has_match:
            for task, step in self._scheduler.run(effort):
                is_better = self._note(step.finding, pair := self._pairs[task])
                if self._has_match:
                    self._seek_alternatives()
                if is_better:
                    best, pair = self._best
                    yield Candidate(best.system, best.score, self._box(pair.region))
                if self._has_match:
                    break
                yield Advance(min(self._scheduler.spent / effort, 1), pair.family)
        yield self.answer()

    def answer(self) -> Answer:
        """The best so far."""
        for task, pair in self._pairs.items():
            if task.last.guess and not self._has_match:
                self._note(task.last.guess(), pair)
                task.last = task.last._replace(guess=None)
        seconds = time.perf_counter() - self._started
        if not self._found:
            return Answer("none", 0.0, None, self._crop, seconds)
        best, pair = self._best
        if best.matches:
            best, *others = self._alternatives or [best]
            systems = tuple(other.system for other in others)
            return Answer("match", best.score, best.system, self._box(pair.region), seconds, systems)
        runners_up = _runners_up(best, [finding for finding, other in self._found if other.region is pair.region])
        return Answer("approximate", best.score, best.system, self._box(pair.region), seconds, runners_up=runners_up)

    def interrupted(self) -> Answer | None:
        """The answer after Ctrl-C, if anything has been found."""
        answer = self.answer()
        return dataclasses.replace(answer, interrupted=True) if self._found else None

    @property
    def _best(self) -> tuple[Finding, _Pair]:
        def merit(found: tuple[Finding, _Pair]) -> tuple[bool, float]:
            finding, (_, searcher, region) = found
            return finding.matches, finding.score + _FAMILY_HEAD_START * searcher.probability(region)

        return max(self._found, key=merit)

    @property
    def _has_match(self) -> bool:
        return any(finding.matches for finding, _ in self._found)

    def _note(self, finding: Finding | None, pair: _Pair) -> bool:
        """Keeps a finding, and says whether it is the best so far."""
        if finding:
            self._found.append((finding, pair))
        return finding is not None and self._best[0] is finding

    def _propose(self) -> None:
        if pairs := [pair for pair in self._pairs.values() if not pair.region.is_blank]:
            pair = max(pairs, key=lambda pair: pair.searcher.prior(pair.region))
            self._note(pair.searcher.proposal(pair.region), pair)

    def _seek_alternatives(self) -> None:
        """Families that have not had their say on the matched region get a short search."""
        match, matched = self._best
        heard, matches = [pair for _, pair in self._found], [match]
        for task, pair in self._pairs.items():
            if pair.region is matched.region and pair not in heard and task.spent < _ALTERNATIVE_EFFORT:
                steps = Scheduler([Task(pair.searcher.alternative(pair.region, match), 1.0)]).run(_ALTERNATIVE_EFFORT)
                findings = (step.finding for _, step in steps if step.finding and step.finding.matches)
                matches += filter(None, [next(findings, None)])
        if len(matches) > 1:
            self._alternatives = sorted(matches, key=lambda each: -merit_among_matches(matched.region.picture, each))

    def _box(self, region: Region) -> Box:
        """The region in the pixels of the picture as it was given."""
        left, top, right, bottom = self._crop
        scales = ((right - left) / self._picture.width, (bottom - top) / self._picture.height) * 2
        x, y, end_x, end_y = (round(side * scale) for side, scale in zip(region.box, scales, strict=True))
        return x + left, y + top, end_x + left, end_y + top


def _steps(pair: _Pair) -> Iterator[Step]:
    if not pair.region.is_blank:
        yield from pair.searcher.search(pair.region)


def _reduced(picture: Image.Image, box: Box) -> Image.Image:
    """The part in the box. Of a huge one, up to a few rows and columns are left out, so that all pixels are alike."""
    left, top, right, bottom = box
    width, height = right - left, bottom - top
    excess = max(math.sqrt(width * height / _MOST_PIXELS), max(width, height) / _LONGEST_SIDE)
    factor = min(math.ceil(excess), width, height)
    return picture.reduce(factor, (left, top, right - width % factor, bottom - height % factor))


def _runners_up(best: Finding, findings: Sequence[Finding]) -> tuple[RunnerUp, ...]:
    """Searches that come to one figure score it alike, and the first stands for them."""
    distinct = {round(best.score, 3): RunnerUp(best.system, best.score)}
    for finding in findings:
        for other in (RunnerUp(finding.system, finding.score), *finding.runners_up):
            distinct.setdefault(round(other.score, 3), other)
    return tuple(sorted([*distinct.values()][1:], key=lambda other: -other.score)[:RUNNERS_UP])
