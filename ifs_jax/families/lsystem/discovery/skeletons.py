"""Enumerates rules' letters, and keeps those whose blocks repeat where the walk does. Nothing is drawn."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int, UInt64

from ifs_jax.families.lsystem.discovery.compiling import entry, helper, inlined
from ifs_jax.families.lsystem.discovery.turns import MOST_DEPTH, MOST_GAPS, MOST_RULES, STROKE, Skeleton, solve

MOST_REPEATS = 8
# Shallow rules with more letters than this allows have gaps enough to spell any walk, and explain none.
_STROKES_A_LETTER = 4
# Of the work that a skeleton takes, a table of counts takes about this much.
_WORK_OF_COUNTS = 3


class Corners(NamedTuple):
    """The turns of many walks end to end, with hashes of every prefix, as it is and mirrored."""

    turns: Int[np.ndarray, " corner"]
    hashes: UInt64[np.ndarray, "2 corner"]
    powers: UInt64[np.ndarray, " corner"]


class Candidates(NamedTuple):
    """Walks in order of length. Those of n strokes are from `firsts[n]` to `firsts[n + 1]`."""

    firsts: Int[np.ndarray, " length"]
    offsets: Int[np.ndarray, " walk"]
    # The most strokes that occur once, twice, ... in the walk.
    repeats: Int[np.ndarray, "walk times"]


class Found(NamedTuple):
    """`record` holds the number of symbols, the walk's offset and the depth. See `turns.solve` for `solution`."""

    record: Int[np.ndarray, " 3"]
    bodies: Int[np.ndarray, "rule place"]
    solution: Int[np.ndarray, " part"]


@entry()
def longest_repeats(turns: Int[np.ndarray, " corner"], full_turn: int) -> Int[np.ndarray, " times"]:
    """Upper bounds: copies may be mirrored, and may overlap each other but not the first."""
    longest, agreed = np.ones(MOST_REPEATS + 1, np.int64), np.zeros((2, len(turns) + 1), np.int64)
    longest[:2] = len(turns) + 1
    for first in range(len(turns) - 1, -1, -1):
        best = np.zeros(MOST_REPEATS + 1, np.int64)
        for second in range(first + 1, len(turns)):
            agreed[0, second] = agreed[0, second + 1] + 1 if turns[first] == turns[second] else 0
            agreed[1, second] = agreed[1, second + 1] + 1 if (turns[first] + turns[second]) % full_turn == 0 else 0
            length = min(max(agreed[0, second], agreed[1, second]) + 1, second - first)
            for times in range(2, MOST_REPEATS + 1):
                length, best[times] = min(length, best[times]), max(length, best[times])
                longest[times] = max(longest[times], best[times])
    return longest


@entry(solve)
def search(
    rows: Int[np.ndarray, "rule row letter"],
    row_counts: Int[np.ndarray, " rule"],
    needed: int,
    draws: int,
    deepest: int,
    corners: Corners,
    walks: Candidates,
    prices: Int[np.ndarray, "angle turn"],
    most_work: int,
    found: Found,
) -> int:
    """Tries every choice of a row of letter counts for each rule, and returns the work done.

    `needed` and `draws` have a bit for each letter that must be used, and that draws. `found` is replaced only by a
    grammar of fewer symbols.
    """
    rule_count, shape = len(rows), (MOST_DEPTH + 1, STROKE + 1)
    bodies, sizes = np.zeros((rule_count, MOST_GAPS), np.int64), np.zeros(rule_count, np.int64)
    lengths, counts, places = np.zeros(shape, np.int64), np.zeros(shape, np.int64), np.zeros(shape, np.int64)
    skeleton = Skeleton(bodies, sizes, lengths, counts, places, np.zeros((shape[0], rule_count, MOST_GAPS), np.int64))
    table, choices, used = np.zeros((MOST_RULES, STROKE + 1), np.int64), np.full(rule_count, -1), np.ones(5, np.int64)
    lengths[:, STROKE] = 1
    for rule in range(rule_count):
        sizes[rule], lengths[0, rule] = rows[rule, 0].sum(), draws >> rule & 1
    rule = work = used[0] = 0
    while rule >= 0 and work < most_work:
        choices[rule] += 1
        if choices[rule] == row_counts[rule]:
            choices[rule], rule = -1, rule - 1
            continue
        used[rule + 1] = used[rule]
        for letter in range(STROKE + 1):
            table[rule, letter] = rows[rule, choices[rule], letter]
            used[rule + 1] |= (table[rule, letter] > 0) << letter
        if not _is_first_naming(table, sizes, rule, used[rule] | 1, used[rule + 1] | 1):
            continue
        if rule + 1 < rule_count:
            rule += 1
            continue
        if used[rule + 1] != needed:
            continue
        work += _WORK_OF_COUNTS
        for depth in range(1, deepest + 1):
            for each in range(MOST_RULES):
                length = 0
                for letter in range(STROKE + 1):
                    length += table[each, letter] * lengths[depth - 1, letter]
                lengths[depth, each] = length
            length = lengths[depth, 0]
            if length >= len(walks.firsts) - 1:
                break
            is_deep = depth > 1 and length * (depth - 1) >= _STROKES_A_LETTER * sizes.sum() and length > 2 * sizes.max()
            if is_deep and walks.firsts[length] < walks.firsts[length + 1]:
                work += _try_counts(table, skeleton, depth, corners, walks, prices, most_work - work, found)
    return work


@inlined
def _is_first_naming(
    table: Int[np.ndarray, "rule letter"], sizes: Int[np.ndarray, " rule"], rule: int, before: int, after: int
) -> bool:
    """Letters are named in the order that rules first use them, which leaves one of each set of renamings."""
    named = after & (1 << STROKE) - 1
    if named & named + 1 or (rule + 1 < len(sizes) and not named >> rule + 1):
        return False
    for letter in range(2, len(sizes)):
        are_new = (named & ~before) >> letter - 1 & 3 == 3
        if are_new and 64 * table[rule, letter] + sizes[letter] > 64 * table[rule, letter - 1] + sizes[letter - 1]:
            return False
    return True


@helper
def _try_counts(
    table: Int[np.ndarray, "rule letter"],
    skeleton: Skeleton,
    depth: int,
    corners: Corners,
    walks: Candidates,
    prices: Int[np.ndarray, "angle turn"],
    most_work: int,
    found: Found,
) -> int:
    """Tries the letters in every order, on each walk that is as long and repeats as much."""
    bodies, sizes, lengths, counts, _, _ = skeleton
    for letter in range(MOST_RULES):
        counts[depth, letter] = letter == 0
    for level in range(depth - 1, -1, -1):
        for letter in range(MOST_RULES):
            count = 0
            for rule in range(MOST_RULES):
                count += counts[level + 1, rule] * table[rule, letter]
            counts[level, letter] = count
    total, work, letter_count = lengths[depth, 0], _WORK_OF_COUNTS, sizes.sum()
    for walk in range(walks.firsts[total], walks.firsts[total + 1]):
        work, level, may_fit = work + 1, depth - 1, True
        while level and may_fit:
            for rule in range(len(sizes)):
                times = min(counts[level, rule], MOST_REPEATS)
                may_fit &= times == 0 or lengths[level, rule] <= walks.repeats[walk, times]
            level -= 1
        if not may_fit:
            continue
        for rule in range(len(sizes)):
            place = 0
            for letter in range(STROKE + 1):
                for _ in range(table[rule, letter]):
                    bodies[rule, place], place = letter, place + 1
        rule = 0
        while rule >= 0 and work < most_work:
            work += 1
            rule = _rules_to_blame(skeleton, depth, corners, walks.offsets[walk])
            if rule < 0:
                budget = min(found.record[0] - 1 - letter_count, 3 * (letter_count + len(sizes)) // 2)
                price, solving = solve(skeleton, depth, corners.turns, prices, budget, found.solution)
                work, rule = work + solving, len(sizes) - 1
                if price <= budget:
                    found.record[0], found.record[1], found.record[2] = price + letter_count, walks.offsets[walk], depth
                    for each in range(len(sizes)):
                        for place in range(sizes[each]):
                            found.bodies[each, place] = bodies[each, place]
            # Later rules are in their first order whenever an earlier one is to blame.
            while rule >= 0 and not _next_order(bodies, rule, sizes[rule]):
                rule -= 1
    return work


@inlined
def _rules_to_blame(skeleton: Skeleton, depth: int, corners: Corners, offset: int) -> int:
    """The last rule whose order led to a block unlike its first occurrence, or -1 if there is none."""
    bodies, sizes, lengths, _, places, likeness = skeleton
    hashes, blamed = corners.hashes, 0
    for rule in range(len(sizes)):
        places[depth, rule] = -1 if rule else offset
    for level in range(depth, 0, -1):
        for rule in range(len(sizes)):
            places[level - 1, rule] = -1
        for rule in range(len(sizes)):
            place = places[level, rule]
            for part in range(sizes[rule] if place >= 0 else 0):
                letter, blamed = bodies[rule, part], max(blamed, rule)
                span, first = lengths[level - 1, letter] - 1, places[level - 1, letter]
                if span > 0 and first < 0:
                    places[level - 1, letter] = place
                elif span > 0:
                    power = corners.powers[span]
                    wanted = hashes[0, first + span] - hashes[0, first] * power
                    same = wanted == hashes[0, place + span] - hashes[0, place] * power
                    mirrored = wanted == hashes[1, place + span] - hashes[1, place] * power
                    if not (same or mirrored):
                        return blamed
                    likeness[level, rule, part] = same + 2 * mirrored
                place += span + 1
    return -1


@inlined
def _next_order(bodies: Int[np.ndarray, "rule place"], rule: int, size: int) -> bool:
    """The next permutation of a rule. After the last comes the first, and False."""
    pivot = size - 2
    while pivot >= 0 and bodies[rule, pivot] >= bodies[rule, pivot + 1]:
        pivot -= 1
    if pivot >= 0:
        larger = size - 1
        while bodies[rule, larger] <= bodies[rule, pivot]:
            larger -= 1
        bodies[rule, pivot], bodies[rule, larger] = bodies[rule, larger], bodies[rule, pivot]
    for step in range((size - pivot - 1) // 2):
        low, high = pivot + 1 + step, size - 1 - step
        bodies[rule, low], bodies[rule, high] = bodies[rule, high], bodies[rule, low]
    return pivot >= 0
