"""The token sequence that g1 predicts: `angle is 60 iteration is 4 grammar is S : F next F : F + F next`."""

import dataclasses
import string
import textwrap
from collections.abc import Iterable

import numpy as np
from jaxtyping import Int

from ifs_jax.errors import InputError
from ifs_jax.families.lsystem.grammar import START, paper_system
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.families.lsystem.turtle import COMMANDS
from ifs_jax.formats.files import blaming

LETTERS = tuple(string.ascii_uppercase)
NUMBERS = tuple(map(str, range(256)))
# Stored shards and weights depend on this order.
VOCABULARY = ("<pad>", "<start>", "<end>", "angle", "iteration", "grammar", "is", ":", "next", *COMMANDS, *LETTERS)
VOCABULARY += NUMBERS
TOKEN = {word: index for index, word in enumerate(VOCABULARY)}
PAD, BEGIN, END = range(3)
_INK = "F"
# In steps of the turtle.
_SAME_PLACE = 1e-6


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
        raise InputError(
            f"{error} is not a capital letter, a command or a whole number to 255, in {caption!r}"
        ) from error


def decode(tokens: Iterable[int]) -> str:
    return " ".join(VOCABULARY[token] for token in tokens if token > END)


def captioned(system: LSystem) -> LSystem:
    """The system as its tokens give it back, with letters renamed where need be. It must draw the same strokes."""
    with blaming(title(system)):
        caption = decode(encode(to_caption(_in_caption_letters(system))))
        read = dataclasses.replace(from_caption(caption), name=system.name)
        if read != system:
            own, redrawn = system.strokes(), read.strokes()
            if own.shape != redrawn.shape or not np.allclose(own, redrawn, rtol=0, atol=_SAME_PLACE):
                raise InputError(
                    "its caption would draw another figure. A caption has one letter that draws, none that moves "
                    f"without ink, and only the commands {' '.join(COMMANDS)}"
                )
    return read


def title(system: LSystem) -> str:
    """What a message calls the system."""
    return f"grammar {system.name or textwrap.shorten(to_caption(system), 120)!r}"


def _in_caption_letters(system: LSystem) -> LSystem:
    """In a caption every letter is a capital, F is the one that draws, and the rule for S is the axiom."""
    letters = [symbol for symbol in dict.fromkeys(system.words + "".join(system.rules)) if symbol not in COMMANDS]
    inked = [letter for letter in letters if letter in system.draw]
    names = {inked[0]: _INK} if inked and _INK not in inked else {}
    reserved = _INK * (_INK not in inked) + START * (system.rules.get(START) != system.axiom)
    unfit = [letter for letter in letters if letter not in names and (letter not in LETTERS or letter in reserved)]
    free = [letter for letter in LETTERS if letter not in (*letters, _INK, START)]
    if len(unfit) > len(free):
        raise InputError("it has more letters than a caption can tell apart")
    if not (table := str.maketrans(names | dict(zip(unfit, free, strict=False)))):
        return system
    rules = {letter.translate(table): body.translate(table) for letter, body in system.rules.items()}
    return LSystem(system.axiom.translate(table), rules, system.angle, system.iterations)
