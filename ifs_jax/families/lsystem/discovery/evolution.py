"""Breeds grammars whose drawings lie ever nearer the ink, from random ones and from any that are suggested."""

import collections
import dataclasses
import functools
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from jaxtyping import Complex, Float, Int

from ifs_jax.families.lsystem.discovery import genome as genes
from ifs_jax.families.lsystem.discovery.compiling import entry, helper
from ifs_jax.families.lsystem.discovery.genome import (
    ANGLE,
    AXIOM,
    BODY,
    FIRST_LETTER,
    MOST_STROKES,
    SETTINGS,
    SIZE,
    Genome,
)
from ifs_jax.families.lsystem.discovery.likeness import Silhouette, distance
from ifs_jax.families.lsystem.discovery.mutation import CURVE, KINDS, PLANT, mutate, randomise
from ifs_jax.families.lsystem.raster import Pose
from ifs_jax.families.lsystem.search.fit import Fit
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.families.lsystem.turtle import SAVE, walk
from ifs_jax.parallel import thread_map

# In each round.
_FRESH, _PARENTS, _CHILDREN, _SUGGESTED, _CHILDREN_IF_SUGGESTED = 1500, 24, 300, 6, 1000
_KEPT_FRESH, _KEPT_CHILDREN, _MOST_LIVING = 12, 5, 1500
# Shares of a grammar's distance: added for each symbol, and for each time that it was a parent.
_PER_SYMBOL, _PER_BROOD = 0.008, 0.08
_PARENTS_A_NICHE = 2
# A brood's first few keep the parent's rules, and try other depths and angles.
_UNCHANGED = 8
_MUTANTS = -1


@dataclasses.dataclass
class Individual:
    genome: Genome
    cost: float
    strokes: int
    pose: Complex[np.ndarray, " 3"]
    broods: int = 0

    @property
    def figure(self) -> float:
        """The distance alone, which differs between any two figures."""
        return round(self.cost / _length_factor.py_func(self.genome), 7)

    @functools.cached_property
    def niche(self) -> tuple[int, ...]:
        """Grammars that differ in these compete less, so that one kind of near miss does not take over."""
        rule = self.genome[0, BODY : BODY + self.genome[0, SIZE]]
        letters, branches = int((rule >= FIRST_LETTER).sum()), int((rule == SAVE).sum())
        has_second = bool((rule > FIRST_LETTER).any())
        return letters, branches, has_second, self.genome[AXIOM, SIZE] > 1, self.genome[SETTINGS, ANGLE] // 2500


class Population:
    def __init__(self, target: Silhouette, angles: Sequence[float], suggestions: Iterable[LSystem]) -> None:
        """`angles` are those worth trying exactly, each as often as it is listed."""
        self._target, self._angles = target, np.array(angles, float)
        self._living: dict[bytes, Individual] = {}
        self._rounds, self._fresh_limits = 0, dict.fromkeys(KINDS, math.inf)
        self._suggested: list[Individual] = []
        self.suggest(suggestions)

    def suggest(self, systems: Iterable[LSystem]) -> None:
        """Each will be a parent once, however far it lies from the ink."""
        for system in {(system.axiom, system.rules): system for system in systems}.values():
            if (genome := genes.encode(system)) is not None:
                strokes = int(np.clip(system.turtle.sizes(system.iterations)[-1, 0], 1, MOST_STROKES))
                self._suggested.append(Individual(genome, math.inf, strokes, np.zeros(3, complex)))

    def breed(self) -> None:
        """One round. It depends on its number alone for its randomness, however many threads share it."""
        parents = [
            *itertools.islice(self.leaders(_PARENTS_A_NICHE, _PER_BROOD), _PARENTS),
            *self._suggested[:_SUGGESTED],
        ]
        for parent in parents:
            parent.broods += 1
        del self._suggested[:_SUGGESTED]
        jobs = [*((kind, None) for kind in (*KINDS, CURVE, PLANT)), *((_MUTANTS, parent) for parent in parents)]
        self._rounds += 1
        for (kind, _), brood in zip(jobs, list(thread_map(self._brood, enumerate(jobs))), strict=True):
            if kind != _MUTANTS and len(brood) == _KEPT_FRESH:
                self._fresh_limits[kind] = 1.05 * max(child.cost for child in brood)
            for child in brood:
                known = self._living.get(key := child.genome[:SETTINGS].tobytes(), child)
                child.broods = known.broods
                self._living[key] = min(known, child, key=lambda each: each.cost)
        self._living = dict(sorted(self._living.items(), key=lambda item: item[1].cost)[:_MOST_LIVING])

    @property
    def lowest_cost(self) -> float:
        return min((each.cost for each in self._living.values()), default=math.inf)

    def leaders(self, per_niche: int, per_brood: float = 0) -> Iterator[Individual]:
        """From the best down. Of the grammars that draw one figure, only the shortest counts."""
        figures = {each.figure: each for each in reversed(self._living.values())}
        niches = collections.Counter[tuple[int, ...]]()
        for each in sorted(figures.values(), key=lambda each: each.cost * (1 + per_brood * each.broods)):
            niches[each.niche] += 1
            if niches[each.niche] <= per_niche:
                yield each

    def fit_of(self, individual: Individual) -> Fit:
        scale, origin, is_mirrored = individual.pose.tolist()
        system = dataclasses.replace(genes.decode(individual.genome), mirror=not is_mirrored)
        return Fit(system, Pose(scale, origin).magnified(1 / self._target.factor))

    def _brood(self, job: tuple[int, tuple[int, Individual | None]]) -> list[Individual]:
        number, (kind, parent) = job
        if parent:
            count = _CHILDREN if parent.cost < math.inf else _CHILDREN_IF_SUGGESTED
            start = (parent.genome, parent.strokes, 1.25 * parent.cost + 0.005, count, _KEPT_CHILDREN)
        else:
            start = (genes.blank(), 0, self._fresh_limits[kind], _FRESH, _KEPT_FRESH)
        found = _best_children(kind, *start, self._target, self._angles, 1000 * self._rounds + number)
        return [Individual(*child) for child in zip(*found, strict=True) if child[1] < start[2]]


@helper
def _length_factor(genome: Genome) -> float:
    symbols = genome[AXIOM, SIZE] / 2
    for row in range(AXIOM):
        symbols += genome[row, SIZE]
    return 1 + _PER_SYMBOL * symbols


@helper
def _key(genome: Genome) -> int:
    """A hash of the rules and the axiom."""
    key = 1
    for row in range(SETTINGS):
        for place in range(BODY + genome[row, SIZE]):
            key = key * 1_000_003 + genome[row, place]
    return key


@helper
def _copy(source: np.ndarray, destination: np.ndarray) -> None:
    """Assigning a slice takes seconds to compile."""
    for place in range(len(source)):
        destination[place] = source[place]


@entry(genes.draw, mutate, distance, walk)
def _best_children(
    kind: int,
    parent: Genome,
    parent_strokes: int,
    limit: float,
    count: int,
    kept: int,
    target: Silhouette,
    angles: Float[np.ndarray, " angle"],
    seed: int,
) -> tuple[
    Int[np.ndarray, "child row place"],
    Float[np.ndarray, " child"],
    Int[np.ndarray, " child"],
    Complex[np.ndarray, "child 3"],
]:
    """Genomes, costs, numbers of strokes and poses. Places that no child has earned keep `limit` as their cost."""
    np.random.seed(seed)
    genomes, costs = np.zeros((kept, *parent.shape), np.int64), np.full(kept, limit)
    sizes, poses = np.zeros(kept, np.int64), np.zeros((kept, 3), np.complex128)
    keys = np.zeros(kept, np.int64)
    strokes, pose = np.empty((MOST_STROKES, 2), np.complex128), np.zeros(3, np.complex128)
    for number in range(count):
        child = parent.copy()
        if kind == _MUTANTS:
            wanted = parent_strokes * np.exp(np.random.normal(0, 0.9 * (number > 0)))
            if number > _UNCHANGED:
                mutate(child, angles)
        else:
            randomise(child, kind, angles)
            wanted = np.exp(np.random.uniform(np.log(40), np.log(2500)))
        factor, place = _length_factor(child), int(costs.argmax())
        angle, best, stride = child[SETTINGS, ANGLE], 1.15 * costs[place], 0.0
        # A child that comes near gets a short search for its angle, unless a lattice calls for the one it has.
        for attempt in range(8):
            child[SETTINGS, ANGLE] = angle + stride
            size = genes.draw(child, wanted, strokes)
            cost = factor * distance(strokes[:size], target, best / factor, pose) if size else np.inf
            if cost < best:
                angle, best, key = child[SETTINGS, ANGLE], cost, _key(child)
                for other in range(kept):
                    place = other if keys[other] == key else place
                if cost < costs[place]:
                    costs[place], sizes[place], keys[place] = cost, size, key
                    _copy(child.ravel(), genomes[place].ravel())
                    _copy(pose, poses[place])
                if attempt == 0:
                    stride = np.random.normal(0, 0.1) * angle
            elif attempt == 0:
                break
            else:
                stride *= -0.65
            if attempt == 0 and angle > 5500 and (angle % 1500 == 0 or 36000 % angle == 0) and number > _UNCHANGED:
                break
    return genomes, costs, sizes, poses
