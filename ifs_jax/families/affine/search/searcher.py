"""The search for affine systems, as the scheduler sees it."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ifs_jax.errors import InputError
from ifs_jax.families.affine import catalogue
from ifs_jax.families.affine.search.classics import Classics
from ifs_jax.families.affine.search.point_set import PointSet, point_sets_in
from ifs_jax.families.affine.search.search import HOPELESS, MOST_MAPS, PROMISING, MapSearch, as_proposed
from ifs_jax.families.affine.system import Affine
from ifs_jax.inference.answer import Finding
from ifs_jax.inference.scheduler import Step
from ifs_jax.inference.search import WIDE_STAGE, Request, Searcher
from ifs_jax.pictures.region import Region


class _Stage(NamedTuple):
    classics: int
    rounds: int
    # For fitting the shading: how many populations, and the numbers of maps that share them.
    epochs: int = 0
    counts: tuple[int, ...] = ()


_BRIEF, _USUAL, _WIDE = _Stage(2, 2), _Stage(4, 8, 2, (4,)), _Stage(12, 40, 12, (3, 4, 6, 8))
# The network takes an attractor for a line drawing, which is quicker to rule out. Any plain ground gives it a chance.
_BESIDE_LINES, _ON_PLAIN_GROUND = 0.9, 0.03
# Solid areas of many colours are more often the bands or basins of an escape-time picture than the pieces of a tile.
_IF_MANY_COLOURED = 0.15
_PREPARING_COST, _CLOSEST_COST = 0.08, 0.3
# A figure that its own images nearly cover is seldom anything but an attractor.
_IF_COVERED = 16
# With longer strokes than this share of the frame, a drawing is no attractor.
_LONGEST_STROKE = 0.015

_classics = functools.lru_cache(4)(Classics)


class AffineSearcher(Searcher):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        if request.maps is not None and request.maps not in range(2, MOST_MAPS + 1):
            raise InputError(f"maps must be a whole number from 2 to {MOST_MAPS}, not {request.maps!r}")
        self._count = request.maps and int(request.maps)

    def probability(self, region: Region) -> float:
        if self.request.is_named:
            return 1.0
        reading = region.reading
        return max(_BESIDE_LINES * reading.kinds.get("lsystem", 0), _ON_PLAIN_GROUND * reading.has_plain_ground)

    def prior(self, region: Region) -> float:
        return region.probability_if_whole * self.probability(region)

    def lacks_head(self, is_searched: bool) -> bool:
        return not is_searched and bool(self.request.network and "affine" not in self.request.network.spec.families)

    def search(self, region: Region) -> Iterator[Step]:
        prior, likely = self.prior(region), region.probability_if_whole
        # A tile, a carpet or a fern is quickly found, whatever the network takes it for.
        is_tile = region.reading.is_solid or region.reading.has_patches
        yield Step(promise=max(prior, likely * is_tile * (_IF_MANY_COLOURED if region.reading.is_many_coloured else 1)))
        # Any solid shape is nearly covered by its own images.
        if_covered = 1 if region.reading.is_many_coloured or region.reading.is_solid else _IF_COVERED
        insists = self.request.is_named and region.is_first
        if is_plain := not insists and all(each.is_plain for each in region.prepared(_point_sets)):
            yield Step(_PREPARING_COST, promise=prior, ahead=WIDE_STAGE)
        searches = self._searches(region)

        def guess() -> Finding | None:
            first, *others = searches
            hopeful = [each for each in others if each.collage_misfit < HOPELESS]
            chosen = [first, *sorted(hopeful, key=lambda each: each.collage_misfit)[:1]]
            found = max(filter(None, (each.closest() for each in chosen)), key=_merit, default=None)
            # Maps can approximate anything, a window's frame too, so in a later region only a match counts.
            return found if found and (region.is_first or found.matches) else None

        yield Step(_PREPARING_COST * len(searches))
        for stage in (_WIDE,) if is_plain else (_USUAL, _WIDE):
            for step in self._steps(searches, stage, insists or (stage is _WIDE and region.is_first)):
                # How well the figure is covered by its own images says more than the network can.
                misfit = min(each.collage_misfit for each in searches)
                promise = if_covered * likely if misfit < PROMISING else prior if misfit < float("inf") else None
                yield step._replace(promise=promise, guess=guess)
            yield Step(_CLOSEST_COST, guess(), prior, WIDE_STAGE)

    def proposal(self, region: Region) -> Finding | None:
        first = region.prepared(_point_sets)[0]
        proposals = sorted(
            self._proposals(first), key=lambda each: abs(len(each.maps) - (self._count or len(each.maps)))
        )
        return as_proposed(first, proposals[0]) if proposals else None

    def alternative(self, region: Region, match: Finding, has_searched: bool) -> Iterator[Step]:
        if has_searched or match.stroke is None or match.stroke >= _LONGEST_STROKE * max(region.picture.size):
            return
        if not all(each.is_plain for each in region.prepared(_point_sets)):
            yield from self._steps(self._searches(region, views=1), _BRIEF, insists=False)

    def _searches(self, region: Region, views: int | None = None) -> list[MapSearch]:
        """One for each colour that may be the ink, as it is and then as a sparse cloud with its gaps filled in."""
        point_sets = region.prepared(_point_sets)
        proposals = self._proposals(point_sets[0])
        return [
            MapSearch(view, proposals if points is point_sets[0] else (), self._count)
            for points in point_sets
            for view in itertools.islice(points.views(), views)
        ]

    def _steps(self, searches: Sequence[MapSearch], stage: _Stage, insists: bool) -> Iterator[Step]:
        """Unless it `insists`, a hopeless search ends early, and only a blurred picture is searched by its shading."""
        for each in searches:
            yield from each.among_classics(self._classics, stage.classics)
        for done in range(stage.rounds + len(searches) - 1):
            yield from searches[done % len(searches)].by_collage()
            # A figure that is nowhere near its own collage by now is no attractor.
            if done > len(searches) and not insists and min(each.collage_misfit for each in searches) >= HOPELESS:
                break
        if insists or searches[0].is_blurred:
            yield from searches[0].by_shading(stage.counts, stage.epochs) if stage.epochs else ()

    def _proposals(self, points: PointSet) -> list[Affine]:
        if not (network := self.request.network) or self.lacks_head(False):
            return []
        return network.affines(network.features(points.marks.in_paper_look(network.spec.image_size)[None]))[0]

    @functools.cached_property
    def _classics(self) -> Classics:
        own = [entry for entry in self.request.library if isinstance(entry, Affine)]
        return _classics((*own, *(catalogue.attractors() if self.request.catalogue else ())))


def _point_sets(region: Region) -> list[PointSet]:
    return point_sets_in(region.separation)


def _merit(finding: Finding) -> tuple[bool, float]:
    return finding.matches, finding.score
