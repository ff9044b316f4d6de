"""Random grammars of the kinds that people write, each short enough to be a caption.

Of the spellings that draw one figure or its mirror image, a sampler mostly keeps to one, so that a beam is not spent
on repeats. Like the paper's grammars, each has its start word as a rule for S.
"""

import dataclasses
import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from ifs_jax.families.lsystem.grammar import START, paper_system, sample_challenging
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.families.lsystem.turtle import MIRROR, spelt_turn

Rng = np.random.Generator
Rules = dict[str, str]
Item = TypeVar("Item")

FEWEST_STROKES, MOST_STROKES = 20, 5000
# Counting three more for each rule, as a caption does.
MOST_SYMBOLS = 39
_MOST_ITERATIONS = 12
_PARTNER = str.maketrans("+-XY", "-+YX")
# For each lattice angle, the weights of each turn between two strokes.
_TURNS: dict[int, dict[int, float]] = {
    90: {0: 2, 1: 4, -1: 4, 2: 0.3},
    60: {0: 1.5, 1: 4, -1: 4, 2: 2, -2: 2},
    120: {0: 1.5, 1: 4, -1: 4},
    72: {0: 1, 1: 4, -1: 4, 2: 1.5, -2: 1.5},
    45: {0: 1, 1: 4, -1: 4, 2: 2, -2: 2, 3: 0.4, -3: 0.4},
    36: {0: 1, 1: 3, -1: 3, 2: 2, -2: 2, 3: 0.7, -3: 0.7, 4: 0.4, -4: 0.4},
    30: {0: 1, 1: 3, -1: 3, 2: 2, -2: 2, 3: 1, -3: 1, 4: 0.4, -4: 0.4},
}
_BRANCH_TURNS = {1: 10, -1: 10, 2: 1.5, -2: 1.5, 0: 1.5}
_BENDS = {0: 10, 1: 1, -1: 1}


def sample_grammar(rng: Rng) -> LSystem:
    return _pick(rng, dict(KINDS.values()))(rng)


def sample_koch_curve(rng: Rng) -> LSystem:
    """One rule that replaces each stroke of a line or a polygon with a path."""
    lattice = _pick(rng, {90: 36, 60: 28, 120: 10, 72: 10, 45: 9, 36: 4, 30: 3})
    while True:
        turns = _path(rng, _TURNS[lattice], _pick(rng, {1: 1, 2: 3, 3: 4, 4: 5, 5: 4, 6: 4, 7: 2, 8: 1}))
        angle, corner, sides = lattice, 0, 1
        if rng.random() < 0.45:
            corner = _pick(rng, {steps: 1 for steps in (1, 2, 3, 4) if 360 / (steps * lattice) in (3, 4, 5, 6, 8)})
            sides = 360 // (corner * lattice)
        elif not sum(turns) and rng.random() < 0.15:
            angle = int(rng.integers(25, 89))
        # A turn before the first stroke would draw the same as one after the last, so only that is written.
        left_over = _shortest(-sum(turns), lattice)
        if not any(turns) or math.gcd(corner, *turns) > 1 or (left_over and rng.random() < 0.6):
            continue
        closing = left_over if rng.random() < 0.7 else 0
        spellings = [
            {
                START: spelt_turn(sign * corner).join("F" * sides),
                "F": _joined("F" * (len(path) + 1), [_shortest(sign * turn, angle) for turn in (*path, closing)]),
            }
            for sign in (1, -1)
            for path in (turns, turns[::-1])
        ]
        if system := _drawable(rng, spellings, angle, least_new=0.5):
            return system


def sample_plant(rng: Rng) -> LSystem:
    """One rule that replaces each stroke with a stem and its branches."""
    twigs = {"F": 14, "FF": 3, "F+F": 1.2, "F-F": 1.2, "F+F+F": 0.3, "F-F-F": 0.3, "F[+F]": 0.4, "F[-F]F": 0.4}
    while True:
        body = _shoot(rng, twigs, _pick(rng, {1: 1.5, 2: 4, 3: 4, 4: 1.5, 5: 0.3}))
        # Most stems end heading as they began.
        lean = re.sub(r"\[.*?\]F?\]?", "", body) if rng.random() < 0.5 else ""
        rules = {START: "F", "F": body + spelt_turn(lean.count("-") - lean.count("+"))}
        if "[" in body and (system := _drawable(rng, _both_hands(rules), _plant_angle(rng), least_new=0.3)):
            return system


def sample_bud_plant(rng: Rng) -> LSystem:
    """A bud X that grows into a stem with more buds, while each stroke doubles."""
    twigs = {"X": 14, "FX": 4, "FFX": 0.5, "F+X": 0.5, "F-X": 0.5, "F": 0.7, "F[+X]-X": 0.4}
    while True:
        stem = _shoot(rng, twigs, _pick(rng, {1: 3, 2: 5, 3: 2, 4: 0.3}))
        # Nothing follows the tip, so it is one more branch, and a stem that ends bare gets a bud.
        body = stem + f"[{spelt_turn(_pick(rng, {0: 2, 1: 1, -1: 1}))}X]" * (stem[-1] == "F" or rng.random() < 0.4)
        spellings = _both_hands({START: "X", "X": body, "F": "FF"})
        if spellings[0]["X"].count("X") > 1 and (system := _drawable(rng, spellings, _plant_angle(rng), least_new=0.3)):
            return system


def sample_two_letter_curve(rng: Rng) -> LSystem:
    """A curve whose two letters draw mirrored or reversed copies of each other."""
    make = _pick(rng, {_dragon_like: 4, _arrowhead_like: 3.5, _hilbert_like: 2.5})
    while True:
        angle = _pick(rng, {90: 1} if make is _hilbert_like else {90: 8, 60: 6, 120: 3, 72: 1.5, 45: 1.5})
        rules = make(rng, _TURNS[angle])
        runs = [len(run) for run in re.findall(r"\++|-+", rules["X"])]
        if "Y" not in rules["X"] or math.gcd(*runs) != 1:
            continue
        if system := _drawable(rng, _both_hands(rules), angle, least_new=0.7):
            return system


def sample_four_rules(rng: Rng) -> LSystem:
    """The paper's challenging set."""
    system = sample_challenging(rng)
    return paper_system(min(_both_hands(system.rules), key=_order), system.angle, system.iterations)


# Each kind's sampler, and its share of `sample_grammar`.
KINDS: dict[str, tuple[Callable[[Rng], LSystem], float]] = {
    "Koch-like curve": (sample_koch_curve, 0.34),
    "plant": (sample_plant, 0.24),
    "bud plant": (sample_bud_plant, 0.18),
    "two-letter curve": (sample_two_letter_curve, 0.16),
    "four rules": (sample_four_rules, 0.08),
}


def _dragon_like(rng: Rng, weights: Mapping[int, float]) -> Rules:
    """FX is an edge, and YF the same edge walked backwards."""
    turns = _path(rng, weights, _pick(rng, {1: 2, 2: 3, 3: 3, 4: 2}))
    edges = ["X", *(_pick(rng, {"YF": 2, "FX": 1}) for _ in turns)]
    body = _joined(edges, [*turns, -sum(turns) * (rng.random() < 0.4)])
    return {START: "FX", "X": body, "Y": body[::-1].translate(_PARTNER)}


def _arrowhead_like(rng: Rng, weights: Mapping[int, float]) -> Rules:
    """XF is an edge, and YF its mirror image."""
    turns = _path(rng, weights, _pick(rng, {1: 0.5, 2: 4, 3: 3, 4: 2}))
    edges = [_pick(rng, {"YF": 1, "XF": 1}) for _ in range(len(turns) + 1)]
    body = _joined(edges, [*turns, 0]).removesuffix("F")
    return {START: "XF", "X": body, "Y": body.translate(_PARTNER)}


def _hilbert_like(rng: Rng, _: Mapping[int, float]) -> Rules:
    """X and Y are mirrored tiles, and strokes only join them."""
    joints = {"F": 2, "F+": 1, "F-": 1, "+F": 1, "-F": 1, "+F+": 0.4, "-F-": 0.4}
    tiles = [_pick(rng, {"X": 1, "Y": 1}) for _ in range(4)]
    start = spelt_turn(_pick(rng, {0: 1, 1: 1, -1: 1})) + tiles[0] + _pick(rng, joints) + tiles[1]
    if rng.random() < 0.5:
        body = start + _pick(rng, {"F": 3, "+F+": 1, "-F-": 1}) + start[::-1]
    else:
        body = start + "".join(_pick(rng, joints) + tile for tile in tiles[2 : rng.integers(3, 5)])
        body += spelt_turn(_shortest(body.count("-") - body.count("+"), 90))
    return {START: "X", "X": body, "Y": body.translate(_PARTNER)}


def _path(rng: Rng, weights: Mapping[int, float], count: int) -> list[int]:
    """So many turns. People favour paths whose second half mirrors the first or is the first turned about."""
    turns, symmetry = [_pick(rng, weights) for _ in range(count)], _pick(rng, {0: 6, 1: 2.5, -1: 1.5})
    if symmetry and (half := count // 2):
        turns[-half:] = [symmetry * turn for turn in turns[half - 1 :: -1]]
    return turns


def _shoot(rng: Rng, twigs: Mapping[str, float], strokes: int) -> str:
    """A stem that may bend and branch after each stroke. Branches are written before the bend that they share."""

    def branches(weights: Mapping[int, float]) -> str:
        return "".join(
            f"[{spelt_turn(_pick(rng, _BRANCH_TURNS))}{_pick(rng, twigs)}]" for _ in range(_pick(rng, weights))
        )

    word = branches({0: 15, 1: 1}) + "F"
    for _ in range(strokes - 1):
        word += branches({0: 2.5, 1: 5, 2: 2.5}) + spelt_turn(_pick(rng, _BENDS)) + "F"
    return word + branches({0: 5, 1: 2, 2: 2.5, 3: 0.5})


def _plant_angle(rng: Rng) -> int:
    return int(rng.integers(10, 46))


def _drawable(rng: Rng, spellings: Sequence[Rules], angle: int, least_new: float) -> LSystem | None:
    """The first spelling at a random depth, unless it is long, tiny or flat, or too few of its strokes are new."""
    rules = min(spellings, key=_order)
    if sum(len(body) + 3 for body in rules.values()) > MOST_SYMBOLS:
        return None
    system = paper_system(rules, angle, 0)
    sizes = enumerate(system.turtle.sizes(_MOST_ITERATIONS)[:, 0].tolist())
    # Deeper drawings are the ones that people show.
    depths = {depth: size**0.5 for depth, size in sizes if depth > 1 and FEWEST_STROKES <= size <= MOST_STROKES}
    if not depths:
        return None
    depth = _pick(rng, depths)
    middles = system.turtle.strokes(angle, depth) @ np.array([0.5, 0.5])
    offsets = middles - middles.mean()
    spread, skew = np.vdot(offsets, offsets).real / len(offsets), abs(offsets @ offsets) / len(offsets)
    if spread < len(middles) / 40 or spread < 2 or skew > 0.995 * spread:
        return None
    places = np.round(middles.real * 31.7 + middles.imag * 104_729.3, 2)
    return dataclasses.replace(system, iterations=depth) if len(np.unique(places)) >= least_new * len(places) else None


def _both_hands(rules: Mapping[str, str]) -> list[Rules]:
    """The rules and their mirror image."""
    return [{letter: sorted_branches(body.translate(hand)) for letter, body in rules.items()} for hand in ({}, MIRROR)]


def sorted_branches(word: str) -> str:
    """Branches from one point draw the same in any order and any number of times."""
    return re.sub(r"(\[[^][]*\]){2,}", lambda run: "".join(sorted(set(re.findall(r"\[.*?\]", run[0])))), word)


def _order(rules: Rules) -> list[str]:
    return list(rules.values())


def _joined(edges: Sequence[str], turns: Sequence[int]) -> str:
    return "".join(edge + spelt_turn(turn) for edge, turn in zip(edges, turns, strict=True))


def _shortest(steps: int, angle: int) -> int:
    """The same turn in the fewest steps. A half turn goes left."""
    if 360 % angle:
        return steps
    full = 360 // angle
    return full // 2 - (full // 2 - steps) % full


def _pick(rng: Rng, weights: Mapping[Item, float]) -> Item:
    """Many times quicker than `rng.choice`, which would take longer than drawing the picture."""
    left = rng.random() * sum(weights.values())
    return next((item for item, share in weights.items() if (left := left - share) < 0), next(iter(weights)))
