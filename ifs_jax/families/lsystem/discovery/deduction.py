"""Deduces a grammar from a graph of strokes: its letters from how a walk repeats, and its turns from the corners."""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from ifs_jax.families.lsystem.discovery import skeletons
from ifs_jax.families.lsystem.discovery.graph import Graph
from ifs_jax.families.lsystem.discovery.shapes import MOST_BITS, Shape, shapes_up_to
from ifs_jax.families.lsystem.discovery.skeletons import MOST_REPEATS, Candidates, Corners, Found
from ifs_jax.families.lsystem.discovery.turns import MOST_GAPS, MOST_RULES, spellings
from ifs_jax.families.lsystem.discovery.walks import likeliest_walks
from ifs_jax.families.lsystem.raster import Pose
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.parallel import thread_map

_WALKS, _MOST_CLOSED = 400, 4
# The walks' bits overstate how sure their model is.
_TEMPER = 0.4
# A grammar must be this much shorter than the walk written out, or it has explained nothing.
_COMPRESSION = 0.8
_LEVELS = np.arange(12, MOST_BITS + 1, 1.5)
# Shapes are searched this many at a time, and none may take more than this share of the work.
_BATCH, _LARGEST_SHARE = 32, 1 / 16
_WORK_OF_A_CALL = 1000
_LONGEST_COMPARED = 1000
_HASH_BASE = 0x9E3779B97F4A7C15


class Deduction(NamedTuple):
    """`pose` lays the system's `screen_strokes` on the graph's plane."""

    system: LSystem
    pose: Pose


class Deducer:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._spellings = graph, spellings(graph.full_turn)
        self._prices = np.array([[len(word) for word in row] for row in self._spellings])
        turns: list[np.ndarray] = []
        # For each walk from each start: its bits, length, offset among the corners, and repeats.
        entries: list[tuple[float, int, int, np.ndarray]] = []
        self._starts: dict[int, np.ndarray] = {}
        closed = offset = 0
        for walk in likeliest_walks(graph, _WALKS):
            closed += walk.is_closed
            count, is_loop = len(walk.headings), walk.is_closed and closed <= _MOST_CLOSED
            turns.append(np.diff(np.tile(walk.headings, 1 + is_loop)) % graph.full_turn)
            repeats = np.full(MOST_REPEATS + 1, count)
            if count <= _LONGEST_COMPARED:
                repeats = skeletons.longest_repeats(turns[-1], graph.full_turn)
            shifts = _period(turns[-1][:count]) if is_loop else 1
            for shift in range(shifts):
                entries.append((_TEMPER * walk.bits + math.log2(shifts) / 2, count, offset + shift, repeats))
            self._starts[offset] = np.tile(walk.starts, 1 + is_loop)
            offset += len(turns[-1])
        self._entries = sorted(entries, key=lambda entry: entry[1])
        self._corners = _hashed(np.concatenate([*turns, [0]]), graph.full_turn)

    def deduce(self, most_work: float) -> Iterator[tuple[float, Deduction | None]]:
        """The share of the work done, now and then, and last the shortest grammar found, if there is one."""
        if not self._entries or self._graph.full_turn < 4:
            return
        _, count, offset, _ = min(self._entries, key=lambda entry: entry[0])
        limit = int(_COMPRESSION * (count + np.count_nonzero(self._corners.turns[offset : offset + count - 1])))
        work, best = 0, None
        for tasks in self._levels():
            for start in range(0, len(tasks), _BATCH):
                batch = [
                    (shape, walks) for shape, walks in tasks[start : start + _BATCH] if sum(shape.sizes) < limit - 1
                ]
                search = functools.partial(self._search, limit, int(_LARGEST_SHARE * most_work))
                for shape, found, done in thread_map(search, batch):
                    work += done
                    if found.record[0] < limit:
                        limit, best = int(found.record[0]), (shape, found)
                if work > most_work:
                    break
                yield work / most_work, None
            if best or work > most_work:
                break
        if best:
            yield 1.0, self._deduction(*best)

    def _levels(self) -> Iterator[list[tuple[Shape, Candidates]]]:
        """Each level pairs shapes with the walks that they have not met, as long as their bits add up to its own."""
        bits, lengths, offsets, repeats = map(np.array, zip(*self._entries, strict=True))
        bits -= bits.min()

        @functools.cache
        def between(low: float, high: float) -> Candidates | None:
            chosen = (low < bits) & (bits <= high)
            if not chosen.any():
                return None
            firsts = np.searchsorted(lengths[chosen], np.arange(lengths[chosen].max() + 2))
            return Candidates(firsts, offsets[chosen], repeats[chosen])

        for before, level in itertools.pairwise([-math.inf, *_LEVELS]):
            shapes = shapes_up_to(level)
            yield [(shape, walks) for shape in shapes if (walks := between(before - shape.bits, level - shape.bits))]

    def _search(self, limit: int, most_work: int, task: tuple[Shape, Candidates]) -> tuple[Shape, Found, int]:
        shape, walks = task
        found = Found(np.array([limit, 0, 0]), np.zeros((MOST_RULES, MOST_GAPS), int), np.zeros(MOST_GAPS + 2, int))
        rules = (*shape.letter_counts(), shape.alphabet, shape.draws, shape.deepest)
        work = skeletons.search(*rules, self._corners, walks, self._prices, most_work, found)
        return shape, found, work + _WORK_OF_A_CALL

    def _deduction(self, shape: Shape, found: Found) -> Deduction:
        _, offset, depth = found.record.tolist()
        angle, flips, *values = found.solution.tolist()
        gaps = (self._spellings[angle][value] + "!" * (flips >> gap & 1) for gap, value in enumerate(values))
        names, rules = "ABCDF", {}
        for rule, size in enumerate(shape.sizes):
            parts = [next(gaps) + names[letter] for letter in found.bodies[rule, :size]]
            rules[names[rule]] = "".join(parts) + next(gaps)
        draw = "F" + "".join(name for letter, name in enumerate(rules) if shape.draws >> letter & 1)
        system = LSystem("A", rules, 360 * angle / self._graph.full_turn, depth, draw, mirror=True)
        first = max(start for start in self._starts if start <= offset)
        points = system.screen_strokes()[:, 0]
        wanted = self._starts[first][offset - first :][: len(points)]
        scale, origin = np.polyfit(points, self._graph.origin + self._graph.scale * wanted, 1)
        return Deduction(system, Pose(complex(scale), complex(origin)))


def _period(turns: Int[np.ndarray, " corner"]) -> int:
    """Of a closed walk. Starts that lie this far apart give the same turns."""
    shifts = (shift for shift in range(1, len(turns) + 1) if len(turns) % shift == 0)
    return next(shift for shift in shifts if np.array_equal(turns, np.roll(turns, shift)))


def _hashed(turns: Int[np.ndarray, " corner"], full_turn: int) -> Corners:
    """Arithmetic wraps at 2^64, where the odd base has an inverse."""
    codes = np.random.default_rng(0).integers(2**63, size=full_turn, dtype=np.uint64)
    powers, inverses = (
        np.full(len(turns), base, np.uint64).cumprod() for base in (_HASH_BASE, pow(_HASH_BASE, -1, 2**64))
    )
    hashes = (codes[np.stack([turns, -turns % full_turn])] * inverses).cumsum(1) * powers
    return Corners(turns, np.pad(hashes, ((0, 0), (1, 0))), np.insert(powers, 0, 1))
