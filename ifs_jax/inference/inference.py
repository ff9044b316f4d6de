"""The inference of one picture, as a stream of events that can be stopped and taken further."""

import dataclasses
import functools
import itertools
import math
import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from PIL import Image

from ifs_jax.errors import InputError
from ifs_jax.families import family_named
from ifs_jax.inference.answer import RUNNERS_UP, Advance, Answer, Candidate, Event, Finding, RunnerUp
from ifs_jax.inference.scheduler import Scheduler, Step, Task
from ifs_jax.inference.search import Searcher
from ifs_jax.inference.verdict import Verifier, merit_among_matches
from ifs_jax.models.network import Network
from ifs_jax.pictures.boxes import is_blank
from ifs_jax.pictures.imaging import Box
from ifs_jax.pictures.region import Region, regions_of

_FIRST_REGION = 0.1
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
        # To approximate is the purpose of naming a family, and of the network alone.
        self._always_answers = any(searcher.request.is_named for searcher in searchers.values())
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
        self._found: dict[_Pair, Finding] = {}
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
                    yield Candidate(self._found[pair].system, self._score(pair), self._box(pair.region))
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
        if not self._found:
            return Answer("none", 0.0, None, self._crop, self._seconds)
        pair = self._best
        best, verifier, box = self._found[pair], pair.region.prepared(Verifier), self._box(pair.region)
        if best.matches:
            system, *alternatives = (match.system for match in self._alternatives or [best])
            return Answer("match", verifier.score(system), system, box, self._seconds, tuple(alternatives))
        first, *others = self._guesses(pair.region)
        if not (self._always_answers or verifier.resembles(first.system)):
            return Answer("none", first.score, None, box, self._seconds, runners_up=(first, *others)[:RUNNERS_UP])
        place = verifier.worst_place(first.system)
        pixel = place and (int(box[0] + place[0] * (box[2] - box[0])), int(box[1] + place[1] * (box[3] - box[1])))
        runners_up = tuple(others[:RUNNERS_UP])
        return Answer("approximate", first.score, first.system, box, self._seconds, (), runners_up, differs_at=pixel)

    def interrupted(self) -> Answer | None:
        """The answer after Ctrl-C, if anything has been found."""
        answer = self.answer()
        return dataclasses.replace(answer, interrupted=True) if self._found else None

    @property
    def _seconds(self) -> float:
        return time.perf_counter() - self._started

    @property
    def _best(self) -> _Pair:
        """A later region has to do clearly better, since some part of any picture is easy to resemble."""
        return max(
            self._found,
            key=lambda pair: (self._found[pair].matches, self._score(pair) + _FIRST_REGION * pair.region.is_first),
        )

    @property
    def _has_match(self) -> bool:
        return any(finding.matches for finding in self._found.values())

    def _score(self, pair: _Pair) -> float:
        return pair.region.prepared(Verifier).score(self._found[pair].system)

    def _note(self, finding: Finding | None, pair: _Pair) -> bool:
        """Keeps each search's best finding by its own measure, and says whether this is the best of all."""
        finding, old = finding and _verified(finding, pair.region), self._found.get(pair)
        if not finding or (old and (old.matches, old.score) >= (finding.matches, finding.score)):
            return False
        self._found[pair] = finding
        return self._best is pair

    def _guesses(self, region: Region) -> list[RunnerUp]:
        """The region's systems, from the highest score down. A search's own choice is not passed by its runners-up."""
        score = functools.cache(region.prepared(Verifier).score)
        findings = [each for pair, each in self._found.items() if pair.region is region]
        highest = max(score(finding.system) for finding in findings)
        systems = [*(each.system for each in findings), *(other for each in findings for other in each.runners_up)]
        # Systems that draw one figure score alike, and the first stands for them.
        distinct: dict[float, RunnerUp] = {}
        for system in (system for system in systems if score(system) <= highest):
            distinct.setdefault(round(score(system), 3), RunnerUp(system, score(system)))
        return sorted(distinct.values(), key=lambda guess: -guess.score)

    def _propose(self) -> None:
        self._always_answers = True
        if pairs := [pair for pair in self._pairs.values() if not pair.region.is_blank]:
            pair = max(pairs, key=lambda pair: pair.searcher.prior(pair.region))
            self._note(pair.searcher.proposal(pair.region), pair)

    def _seek_alternatives(self) -> None:
        """The other families get a short search on the matched region."""
        matches = [match := self._found[matched := self._best]]
        for task, pair in self._pairs.items():
            if pair.region is matched.region and pair is not matched:
                search = pair.searcher.alternative(
                    pair.region, match, pair in self._found or task.spent >= _ALTERNATIVE_EFFORT
                )
                steps = Scheduler([Task(search, 1.0)]).run(_ALTERNATIVE_EFFORT)
                findings = (_verified(step.finding, pair.region) for _, step in steps if step.finding)
                matches += itertools.islice((finding for finding in findings if finding.matches), 1)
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


def _verified(finding: Finding, region: Region) -> Finding:
    """A search's own checks only nominate a match."""
    if finding.matches and region.prepared(Verifier).confirms(finding):
        return finding
    return finding._replace(system=family_named(finding.system.family).unverified(finding.system), matches=False)


def _reduced(picture: Image.Image, box: Box) -> Image.Image:
    """The part in the box. Of a huge one, up to a few rows and columns are left out, so that all pixels are alike."""
    left, top, right, bottom = box
    width, height = right - left, bottom - top
    excess = max(math.sqrt(width * height / _MOST_PIXELS), max(width, height) / _LONGEST_SIDE)
    factor = min(math.ceil(excess), width, height)
    return picture.reduce(factor, (left, top, right - width % factor, bottom - height % factor))
