"""Solves for the turns of rules whose letters are known.

A gap is the place before or after a letter of a rule. It holds a turn, and perhaps a `!`. Once the `!` are chosen, each
corner of the walk is a linear equation in the gaps' turns, modulo a whole turn, whatever the turtle's angle may be.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from ifs_jax.families.lsystem.discovery.compiling import helper, inlined
from ifs_jax.families.lsystem.turtle import spelt_turn

MOST_RULES, MOST_GAPS, MOST_DEPTH = 4, 40, 16
# The letter that is never rewritten and always draws.
STROKE = MOST_RULES
_MOST_FLIPS, _FLIP_CHOICES = 4, 2000
_MOST_NODES, _MOST_WORK = 50_000, 300_000
_WORK_OF_A_SYSTEM = 200
# The gaps passed an odd number of times: in a block up to its first stroke, its last and its end, and before it.
_FIRST, _LAST, _END, _BEFORE = range(4)


class Skeleton(NamedTuple):
    """Rules without their turns, laid on a walk. A block is what a letter becomes after some rewritings, its depth."""

    bodies: Int[np.ndarray, "rule place"]
    sizes: Int[np.ndarray, " rule"]
    # Each block's number of strokes, how often it occurs, and where in the walk it does once.
    lengths: Int[np.ndarray, "depth letter"]
    counts: Int[np.ndarray, "depth letter"]
    places: Int[np.ndarray, "depth letter"]
    # For each part of a block: whether it is like that one occurrence (1), its mirror image (2) or both.
    likeness: Int[np.ndarray, "depth rule place"]


def spellings(full_turn: int) -> list[list[str]]:
    """The shortest commands for each turn, at each angle from none to a half turn. Both count in `full_turn`ths."""
    table = [["?" * 99] * full_turn for _ in range(full_turn // 2)]
    for angle, row in enumerate(table):
        for count in sorted(range(-full_turn, full_turn + 1), key=abs):
            for about in (0, 1):
                turn, word = (
                    (count * angle + about * full_turn // 2) % full_turn,
                    spelt_turn(count) + "|" * about,
                )
                row[turn] = min(word, row[turn], key=lambda word: (len(word), "|" in word, "-" in word))
    return table


@helper
def solve(
    skeleton: Skeleton,
    depth: int,
    turns: Int[np.ndarray, " corner"],
    prices: Int[np.ndarray, "angle turn"],
    budget: int,
    solution: Int[np.ndarray, " part"],
) -> tuple[int, int]:
    """The fewest commands that draw the walk, or more than `budget`; and the work done.

    `solution` gets the angle, the gaps with a `!` as bits, and each gap's turn.
    """
    gap_count = skeleton.sizes.sum() + len(skeleton.sizes)
    passes, equations = np.zeros((depth + 1, STROKE + 1, 4), np.int64), np.zeros(gap_count, np.int64)
    if not _parities_agree(skeleton, depth, turns, passes, equations):
        return budget + 1, 25
    equations[:] = 0
    if not _flip_equations(skeleton, depth, passes, equations):
        return budget + 1, 40
    mirrorings = passes[:, :, _BEFORE]
    best, work, tried = budget + 1, 50, 0
    basis = np.empty((gap_count + 1, gap_count + 1), np.int64)
    blocks = np.zeros((depth + 1, STROKE + 1, 3, gap_count), np.int64)
    free_count, most_flips = (equations == 0).sum(), max(_MOST_FLIPS, skeleton.sizes.max() - _MOST_FLIPS)
    for chosen_count in range(min(_MOST_FLIPS, free_count) + 1):
        chosen = (1 << chosen_count) - 1
        while chosen < 1 << free_count and chosen_count < best and tried < _FLIP_CHOICES and work < _MOST_WORK:
            flips, flip_count = _completed(chosen, equations)
            tried += 1
            if flip_count <= most_flips and flip_count < best:
                work += _WORK_OF_A_SYSTEM
                if _turn_equations(skeleton, depth, turns, prices.shape[1], flips, mirrorings, blocks, basis):
                    price, nodes = _cheapest(basis, prices, best - flip_count - 1, solution)
                    work += nodes
                    if price + flip_count < best:
                        best, solution[1] = price + flip_count, flips
            if chosen == 0:
                break
            # The next number with as many bits set.
            lowest = chosen & -chosen
            chosen = (chosen + lowest) | (((chosen + lowest) ^ chosen) // lowest) >> 2
    return best, work + 2 * tried


@inlined
def _parity(bits: int) -> int:
    for shift in (32, 16, 8, 4, 2, 1):
        bits ^= bits >> shift
    return bits & 1


@helper
def _completed(chosen: int, equations: Int[np.ndarray, " gap"]) -> tuple[int, int]:
    """The gaps with a `!`, and their number. `chosen` has a bit for each gap that no equation settles."""
    flips, count = 0, 0
    for gap in range(len(equations) - 1, -1, -1):
        flip = _parity(equations[gap] & (flips | 1 << MOST_GAPS)) if equations[gap] else chosen & 1
        flips, count, chosen = flips | flip << gap, count + flip, chosen >> (equations[gap] == 0)
    return flips, count


@inlined
def _admit(equations: Int[np.ndarray, " gap"], gaps: int, parity: int) -> bool:
    """Adds an equation modulo 2, whose gaps are bits. False if it contradicts the others."""
    equation = gaps | parity << MOST_GAPS
    for pivot in range(len(equations)):
        if equation >> pivot & 1 and equations[pivot] == 0:
            equations[pivot] = equation
        equation ^= equations[pivot] * (equation >> pivot & 1)
    return equation == 0


@helper
def _parities_agree(
    skeleton: Skeleton,
    depth: int,
    turns: Int[np.ndarray, " corner"],
    passes: Int[np.ndarray, "depth letter 4"],
    equations: Int[np.ndarray, " gap"],
) -> bool:
    """Whether a turn is odd does not depend on any `!`, so this one test stands for every choice of them."""
    bodies, sizes, lengths, counts, places, _ = skeleton
    for level in range(1, depth + 1):
        gap = 0
        for rule in range(len(sizes)):
            passed, drawn = 1 << gap, 0
            for part in range(sizes[rule] if counts[level, rule] else 0):
                letter = bodies[rule, part]
                if lengths[level - 1, letter]:
                    entry = passed ^ passes[level - 1, letter, _FIRST]
                    if not drawn:
                        passes[level, rule, _FIRST] = entry
                    elif not _admit(
                        equations, entry ^ passes[level, rule, _LAST], turns[places[level, rule] + drawn - 1] & 1
                    ):
                        return False
                    passes[level, rule, _LAST] = passed ^ passes[level - 1, letter, _LAST]
                passed ^= passes[level - 1, letter, _END] ^ 2 << gap + part
                drawn += lengths[level - 1, letter]
            passes[level, rule, _END], gap = passed, gap + sizes[rule] + 1
    return True


@helper
def _flip_equations(
    skeleton: Skeleton, depth: int, passes: Int[np.ndarray, "depth letter 4"], equations: Int[np.ndarray, " gap"]
) -> bool:
    """A block is mirrored where an odd number of `!` came before it. False if no such gaps fit the walk."""
    bodies, sizes, lengths, _, places, likeness = skeleton
    for level in range(depth, 1, -1):
        gap = 0
        for rule in range(len(sizes)):
            passed, place = passes[level, rule, _BEFORE], places[level, rule]
            for part in range(sizes[rule] if place >= 0 else 0):
                letter, passed = bodies[rule, part], passed ^ 1 << gap + part
                if lengths[level - 1, letter] > 1 and places[level - 1, letter] == place:
                    passes[level - 1, letter, _BEFORE] = passed
                elif lengths[level - 1, letter] > 1 and likeness[level, rule, part] != 3:
                    between = passed ^ passes[level - 1, letter, _BEFORE]
                    if not _admit(equations, between, likeness[level, rule, part] - 1):
                        return False
                passed ^= passes[level - 1, letter, _END]
                place += lengths[level - 1, letter]
            gap += sizes[rule] + 1
    return True


@helper
def _turn_equations(
    skeleton: Skeleton,
    depth: int,
    turns: Int[np.ndarray, " corner"],
    full_turn: int,
    flips: int,
    mirrorings: Int[np.ndarray, "depth rule"],
    blocks: Int[np.ndarray, "depth letter 3 gap"],
    basis: Int[np.ndarray, "row column"],
) -> bool:
    """Fills `basis` with the equations in triangular form. False if they have no solution.

    `blocks` gets each block's heading at its first stroke, at its last and at its end, as multiples of the gaps.
    """
    bodies, sizes, lengths, counts, places, _ = skeleton
    gap_count, signs = len(basis) - 1, np.ones((depth + 1, STROKE + 1), np.int64)
    basis[:] = 0
    for gap in range(gap_count):
        basis[gap, gap] = full_turn
    for level in range(1, depth + 1):
        first_gap = 0
        for rule in range(len(sizes)):
            own, sign, drawn = blocks[level, rule], 1, 0
            own[2] = 0
            for part in range(sizes[rule] + 1 if counts[level, rule] else 0):
                own[2, first_gap + part] += sign
                sign *= 1 - 2 * (flips >> first_gap + part & 1)
                if part == sizes[rule]:
                    break
                letter = bodies[rule, part]
                inner, length = blocks[level - 1, letter], lengths[level - 1, letter]
                for gap in range(gap_count):
                    if length:
                        entry = own[2, gap] + sign * inner[0, gap]
                        basis[gap_count, gap] = entry - own[1, gap]
                        own[0, gap] = own[0, gap] if drawn else entry
                        own[1, gap] = own[2, gap] + sign * inner[1, gap]
                    own[2, gap] += sign * inner[2, gap]
                if length and drawn:
                    hand = 1 - 2 * _parity(flips & mirrorings[level, rule])
                    basis[gap_count, gap_count] = hand * turns[places[level, rule] + drawn - 1]
                    if not _eliminate(basis, full_turn):
                        return False
                sign, drawn = sign * signs[level - 1, letter], drawn + length
            signs[level, rule] = sign
            first_gap += sizes[rule] + 1
    return True


@helper
def _eliminate(basis: Int[np.ndarray, "row column"], modulus: int) -> bool:
    """Folds the last row into the others by Euclid's algorithm, since a whole turn is seldom prime."""
    last = len(basis) - 1
    for pivot in range(last):
        if basis[last, pivot]:
            basis[last, pivot] %= modulus
        while basis[last, pivot]:
            times = basis[last, pivot] // basis[pivot, pivot]
            for column in range(pivot, last + 1):
                basis[last, column] -= times * basis[pivot, column]
            if basis[last, pivot]:
                for column in range(pivot, last + 1):
                    basis[pivot, column], basis[last, column] = basis[last, column] % modulus, basis[pivot, column]
    return basis[last, last] % modulus == 0


@helper
def _solving_order(basis: Int[np.ndarray, "row column"], modulus: int) -> Int[np.ndarray, " gap"]:
    """Each gap as soon as those that it depends on are set, so that a wrong choice shows its price early."""
    last = len(basis) - 1
    for pivot in range(last):
        for row in range(pivot):
            times = basis[row, pivot] // basis[pivot, pivot]
            for column in range(pivot, last + 1 if times else 0):
                basis[row, column] = (basis[row, column] - times * basis[pivot, column]) % modulus
    order, is_set = np.empty(last, np.int64), np.zeros(last, np.bool_)
    for place in range(last):
        fewest = np.inf
        for gap in range(last):
            is_ready, dependants = not is_set[gap], 0
            for other in range(last):
                is_ready &= other <= gap or is_set[other] or basis[gap, other] == 0
                dependants += other < gap and basis[other, gap] != 0
            if is_ready and basis[gap, gap] - dependants / last < fewest:
                order[place], fewest = gap, basis[gap, gap] - dependants / last
        is_set[order[place]] = True
    return order


@helper
def _cheapest(
    basis: Int[np.ndarray, "row column"],
    prices: Int[np.ndarray, "angle turn"],
    budget: int,
    solution: Int[np.ndarray, " part"],
) -> tuple[int, int]:
    """The price of the cheapest solution at any angle, or more than `budget`; and the nodes that it took."""
    last, full_turn, nodes = len(basis) - 1, prices.shape[1], 0
    order, values, spent = _solving_order(basis, full_turn), np.zeros(last, np.int64), np.zeros(last + 1, np.int64)
    for allowed in range(budget + 1):
        for angle in range(1, len(prices)):
            place, is_new = 0, True
            while place >= 0 and nodes < _MOST_NODES:
                gap = order[place]
                stride = full_turn // basis[gap, gap]
                if is_new:
                    rest = basis[gap, last]
                    for other in range(gap + 1, last):
                        rest -= basis[gap, other] * values[other]
                    values[gap] = rest % full_turn // basis[gap, gap] - stride
                    nodes += 1
                values[gap] += stride
                while values[gap] < full_turn and spent[place] + prices[angle, values[gap]] > allowed:
                    values[gap] += stride
                is_new = values[gap] < full_turn
                if is_new:
                    spent[place + 1] = spent[place] + prices[angle, values[gap]]
                place += 1 if is_new else -1
                if place == last:
                    solution[0] = angle
                    for each in range(last):
                        solution[2 + each] = values[each]
                    return allowed, nodes
    return budget + 1, nodes
