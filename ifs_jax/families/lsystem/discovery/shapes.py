"""Families of skeletons by the sizes of their rules, in the order that they are worth trying."""

import bisect
import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from ifs_jax.families.lsystem.discovery.turns import MOST_DEPTH, MOST_GAPS, MOST_RULES, STROKE

MOST_BITS = 43.5
# For one to four rules: the most letters in a rule, and the most rewritings.
_LONGEST_RULES, _DEEPEST = (32, 24, 9, 6), (MOST_DEPTH, MOST_DEPTH, MOST_DEPTH, 10)
_USUAL_RULE = 5


class Shape(NamedTuple):
    """The grammars with these numbers of letters in their rules. The first rule is the start.

    `alphabet` and `draws` have a bit for each letter that rules use, and that draws.
    """

    bits: float
    sizes: tuple[int, ...]
    alphabet: int
    draws: int

    @property
    def deepest(self) -> int:
        return _DEEPEST[len(self.sizes) - 1]

    def letter_counts(self) -> tuple[Int[np.ndarray, "rule row letter"], Int[np.ndarray, " rule"]]:
        """For each rule, every way to count out its letters, and how many ways there are."""
        tables = [_rows(self.alphabet, size) for size in self.sizes]
        counts = np.array([len(table) for table in tables])
        rows = np.zeros((len(tables), counts.max(), STROKE + 1), int)
        for rule, table in enumerate(tables):
            rows[rule, : len(table)] = table
        return rows, counts


def shapes_up_to(bits: float) -> list[Shape]:
    return _shapes()[: bisect.bisect(_shapes(), bits, key=lambda shape: shape.bits)]


@functools.cache
def _rows(alphabet: int, size: int) -> Int[np.ndarray, "row letter"]:
    letters = [letter for letter in range(STROKE + 1) if alphabet >> letter & 1]
    words = itertools.combinations_with_replacement(letters, size)
    return np.array([[word.count(letter) for letter in range(STROKE + 1)] for word in words])


@functools.cache
def _shapes() -> list[Shape]:
    """The smallest first. Each is reckoned by how many skeletons it holds, and how many shapes are like it."""
    shapes = []
    for rule_count, longest in enumerate(_LONGEST_RULES, 1):
        rules = (1 << rule_count) - 1
        for start_recurs, has_stroke, draws in itertools.product((0, 1), (0, 1), range(rules + 1)):
            alphabet = rules - 1 + start_recurs | has_stroke << STROKE
            is_rare = rule_count == MOST_RULES and draws
            if draws & ~alphabet or not (draws or has_stroke) or not alphabet & rules or is_rare:
                continue
            kind_bits = 2 * (rule_count - 1) * bool(draws) + 2 * bool(draws and has_stroke)
            others = [range(longest + 1)] * (rule_count - 1)
            for sizes in itertools.product(range(2 - start_recurs, longest + 1), *others):
                bits = sum(sizes) * math.log2(alphabet.bit_count()) + math.log2(math.prod(size + 1 for size in sizes))
                bits += kind_bits - math.log2(math.factorial(rule_count - 1))
                # People write long rules where there are few.
                bits += (rule_count - 1) ** 2 * sum(math.log2(max(size / _USUAL_RULE, 1)) for size in sizes)
                if bits <= MOST_BITS and sum(sizes) + rule_count <= MOST_GAPS:
                    shapes.append(Shape(math.ceil(2 * bits) / 2, sizes, alphabet, draws))
    return sorted(shapes)
