"""The token sequence that g1 predicts: `angle is 60 iteration is 4 grammar is S : F next F : F + F next`."""

import string
from collections.abc import Iterable

import numpy as np
from jaxtyping import Int

from ifs_jax.errors import InputError
from ifs_jax.families.lsystem.grammar import START, paper_system
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.families.lsystem.turtle import COMMANDS

LETTERS = tuple(string.ascii_uppercase)
NUMBERS = tuple(map(str, range(256)))
# Stored shards and weights depend on this order.
VOCABULARY = ("<pad>", "<start>", "<end>", "angle", "iteration", "grammar", "is", ":", "next", *COMMANDS, *LETTERS)
VOCABULARY += NUMBERS
TOKEN = {word: index for index, word in enumerate(VOCABULARY)}
PAD, BEGIN, END = range(3)


def to_caption(system: LSystem) -> str:
    """A system that has no rule for S, unlike the paper's grammars, gets its axiom as one."""
    rules = {START: system.axiom} | dict(system.rules)
    body = [word for letter, successor in rules.items() for word in (letter, ":", *successor, "next")]
    return " ".join([f"angle is {system.angle:g} iteration is {system.iterations} grammar is", *body])


def from_caption(caption: str) -> LSystem:
    match caption.split():
        case ["angle", "is", angle, "iteration", "is", iterations, "grammar", "is", "S", ":", *body]:
            try:
                rules = dict(rule.split(":") for rule in "".join([START, ":", *body]).split("next") if rule)
                return paper_system(rules, float(angle), int(iterations))
            except ValueError:
                pass
    raise InputError(f"not a caption: {caption!r}")


def encode(caption: str) -> Int[np.ndarray, " token"]:
    """Token numbers, closed by END."""
    try:
        return np.array([*(TOKEN[word] for word in caption.split()), END], np.int32)
    except KeyError as error:
        raise InputError(f"{error} is not a capital letter, a command or a number to 255, in {caption!r}") from error


def decode(tokens: Iterable[int]) -> str:
    return " ".join(VOCABULARY[token] for token in tokens if token > END)
