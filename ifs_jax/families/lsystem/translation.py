"""Rewrites a grammar of the paper's turtle for Fractint's.

There only F draws and only G moves, case means nothing, `]` undoes `!`, and brackets match within one rule.
"""

import collections
import dataclasses
import functools

from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.families.lsystem.turtle import COMMANDS, mirrored

MOST_RULES = 25
# The symbols that mean nothing to Fractint's turtle or its file reader.
FREE_LETTERS = "XYZABEHJKLNOPRSTUVWIQ#$%&*?^_~"
# Past these a frozen drawing is no longer a file that anyone would want.
_MOST_PARTS, _MOST_FROZEN_ITERATIONS = 200_000, 100

# A symbol, or the number of a word. "(" and ")" are brackets that have found each other.
Part = str | int


def growing(system: LSystem) -> LSystem | None:
    """The same grammar at every order, provided that each rule closes its own brackets."""
    used = dict.fromkeys(system.words)
    rules = {letter: body for letter, body in system.rules.items() if letter in used and body != letter}
    if set(rules) & set(COMMANDS):
        return None
    flipping = _flipping_letters(rules) if "[" in used else []
    own = [letter for letter in used if letter in FREE_LETTERS]
    spare = (letter for letter in FREE_LETTERS if letter not in own)
    if len(rules) + len(flipping) > MOST_RULES:
        return None

    names: dict[str, str] = {}
    spellings, written = {command: command for command in "+-|!"}, {}
    drawing = [letter for letter in used if letter in system.draw]
    for step, letters in (
        ("F", drawing),
        ("G", [each for each in used if each in system.move and each not in drawing]),
    ):
        spellings |= dict.fromkeys(letters, step)
        if len(letters) == 1:
            names[letters[0]] = step
        elif set(letters) & set(rules):
            # Each such letter is written after a step, which the next rewriting erases.
            written[step] = ""
            rules |= {letter: letter for letter in letters if letter not in rules}
    for letter in rules:
        if letter not in names:
            names[letter] = letter if letter in own else next(spare, "X")
            spellings[letter] = spellings.get(letter, "") + names[letter]
    # A letter's shadow expands to its `!` alone, and so can redo after a `]` what that undid.
    shadows = {"!": "!"} | {letter: next(spare, "X") for letter in flipping}

    def shadow(word: str) -> str:
        return "".join(name for letter, name in shadows.items() if word.count(letter) % 2)

    def translated(word: str) -> str:
        parts, opened = [spellings.get(symbol, "") for symbol in word], []
        for place, symbol in enumerate(word):
            if symbol == "[":
                opened.append(place)
            elif symbol == "]" and opened:
                parts[start := opened.pop()] = "["
                parts[place] = "]" + shadow(word[start:place])
        return "".join(parts)

    written |= {names[letter]: translated(body) for letter, body in rules.items()}
    written |= {shadows[letter]: shadow(rules[letter]) for letter in flipping}
    return dataclasses.replace(system, axiom=translated(system.axiom), rules=written, dialect="fractint")


def _flipping_letters(rules: dict[str, str]) -> list[str]:
    found = {"!"}
    while news := {letter for letter, body in rules.items() if found & set(body)} - found:
        found |= news
    return [letter for letter in rules if letter in found]


def frozen(system: LSystem) -> LSystem | None:
    """The drawing at this iteration count only, as words that are spelt out of shorter words."""
    numbers: dict[tuple[Part, ...], int] = {}

    def packed(parts: list[Part]) -> list[Part]:
        return parts if len(parts) < 2 else [numbers.setdefault(tuple(parts), len(numbers))]

    @functools.cache
    def expanded(word: str, depth: int, is_negated: bool) -> tuple[list[Part], bool]:
        """Balanced words between the brackets that are still unmatched, and the handedness afterwards."""
        parts: list[Part] = []
        for symbol in word:
            if depth and symbol in system.rules:
                inner, is_negated = expanded(system.rules[symbol], depth - 1, is_negated)
                parts += inner
            elif symbol == "!":
                is_negated = not is_negated
            elif symbol in COMMANDS:
                parts.append(mirrored(symbol) if is_negated else symbol)
            else:
                parts += "F" if symbol in system.draw else "G" if symbol in system.move else ""
        if len(parts) > _MOST_PARTS:
            raise OverflowError
        result: list[Part] = []
        run: list[Part] = []
        for part in _paired(parts):
            if part in ("[", "]"):
                result += [*packed(run), part]
                run = []
            else:
                run.append(part)
        return result + packed(run), is_negated

    if system.iterations > _MOST_FROZEN_ITERATIONS:
        return None
    try:
        start = [part for part in expanded(system.axiom, system.iterations, False)[0] if part != "["]
        words = _fewer_words({-1: start} | {number: list(parts) for parts, number in numbers.items()})
    except OverflowError:
        return None
    names: dict[Part, str] = {"(": "[", ")": "]"} | dict(zip(words, FREE_LETTERS, strict=False))  # type: ignore[operator]
    rules = {names[number]: "".join(names.get(part, str(part)) for part in parts) for number, parts in words.items()}

    @functools.cache
    def height(number: int) -> int:
        return 1 + max((height(part) for part in set(words[number]) if isinstance(part, int)), default=0)

    return dataclasses.replace(system, axiom=names[-1], rules=rules, iterations=height(-1), dialect="fractint")


def _paired(parts: list[Part]) -> list[Part]:
    opened = []
    for place, part in enumerate(parts):
        if part == "[":
            opened.append(place)
        elif part == "]" and opened:
            parts[opened.pop()], parts[place] = "(", ")"
    return parts


def _fewer_words(words: dict[int, list[Part]]) -> dict[int, list[Part]]:
    """Spells out in place the words that save least, until Fractint has room for the rest. Word -1 is the start."""
    while len(words) > 1:
        uses = collections.Counter(part for parts in words.values() for part in parts)
        if uses.total() > _MOST_PARTS:
            raise OverflowError
        saving, number = min(((uses[each] - 1) * (len(words[each]) - 1), each) for each in words if each != -1)
        if saving > 4 and len(words) <= MOST_RULES:
            break
        spelling = words.pop(number)
        for key, parts in words.items():
            if number in parts:
                words[key] = [inner for part in parts for inner in (spelling if part == number else [part])]
    return words
