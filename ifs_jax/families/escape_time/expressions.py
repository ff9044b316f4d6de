"""Reads a formula's text as a tree of arithmetic. Nothing in it is ever executed."""

import math
import re
from collections.abc import Collection
from typing import NamedTuple, NoReturn

from ifs_jax.errors import InputError, printable
from ifs_jax.signs import ARROW, plain_signs

# A number, a variable, or an operator or function with its operands.
Tree = complex | str | tuple

MOST_CHARACTERS = 200
_CONSTANTS = {"i": 1j, "j": 1j, "pi": math.pi, "e": math.e}
_SPELLINGS = {"**": "^", "\N{MULTIPLICATION SIGN}": "*", "\N{MIDDLE DOT}": "*", "\N{GREEK SMALL LETTER PI}": "pi"}
_SPELLINGS |= {"real": "re", "imag": "im", "ln": "log", "\N{DOT OPERATOR}": "*"}
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_TOKEN = re.compile(rf"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|[a-z_]+|[{_RAISED}]+|\*\*|\S")
_LEAD = re.compile(rf"\s*(z|f\(z\))\s*({ARROW}|=)")


class _Token(NamedTuple):
    text: str
    start: int


def parsed(text: str, variables: Collection[str], functions: Collection[str]) -> Tree:
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"a formula may have up to {MOST_CHARACTERS} characters, not {len(text):,}")
    return _Parser(plain_signs(text).lower(), variables, functions).whole()


class _Parser:
    """It is a recursive descent, with a method for each level of precedence."""

    def __init__(self, text: str, variables: Collection[str], functions: Collection[str]) -> None:
        self._text, self._variables, self._functions = text, variables, functions
        start = lead.end() if (lead := _LEAD.match(text)) else 0
        tokens = [part for each in _TOKEN.finditer(text, start) for part in self._split(each[0], each.start())]
        self._left = [_Token("", len(text)), *reversed(tokens)]

    def _split(self, word: str, start: int) -> list[_Token]:
        """A run of variables, as in cz, is their product."""
        if word not in _CONSTANTS and set(word) <= {"i", *self._variables}:
            return [_Token(letter, start + place) for place, letter in enumerate(word)]
        return [_Token(_SPELLINGS.get(word, word), start)]

    def whole(self) -> Tree:
        tree = self._sum(in_bars=False)
        self._expect("", "an operator")
        return tree

    def _sum(self, in_bars: bool) -> Tree:
        tree = self._product(in_bars)
        while sign := self._take("+", "-"):
            tree = (sign, tree, self._product(in_bars))
        return tree

    def _product(self, in_bars: bool) -> Tree:
        tree = self._power()
        # A factor may follow with no sign, as in 2z. Between bars, a bar can only close them.
        while sign := self._take("*", "/") or (re.match("[a-z(]" if in_bars else "[a-z(|]", self._next) and "*"):
            tree = (sign, tree, self._power())
        return tree

    def _power(self) -> Tree:
        if sign := self._take("+", "-"):
            return (sign, 0j, self._power())
        tree = self._atom()
        if self._next and self._next[0] in _RAISED:
            return ("^", tree, complex("".join(str(_RAISED.index(digit)) for digit in self._left.pop().text)))
        return ("^", tree, self._power()) if self._take("^") else tree

    def _atom(self) -> Tree:
        if opening := self._take("(", "|"):
            tree = self._sum(in_bars=opening == "|")
            self._expect(closing := opening.replace("(", ")"), repr(closing))
            return ("abs", tree) if opening == "|" else tree
        if name := self._take(*self._functions):
            return (name, self._atom()) if self._next == "(" else self._fail("'('")
        if name := self._take(*self._variables, *_CONSTANTS):
            return complex(_CONSTANTS[name]) if name in _CONSTANTS else name
        if re.match(r"\.?[0-9]", self._next):
            return complex(self._left.pop().text)
        if re.match("[a-z_]", self._next):
            self._fail(f"one of {', '.join([*self._variables, 'i', 'pi', 'e', *self._functions])}")
        return self._fail("a number, a name or '('")

    @property
    def _next(self) -> str:
        return self._left[-1].text

    def _take(self, *texts: str) -> str:
        return self._left.pop().text if self._next in texts else ""

    def _expect(self, text: str, words: str) -> None:
        if self._left[-1].text != text:
            self._fail(words)
        self._left.pop()

    def _fail(self, wanted: str) -> NoReturn:
        before, after = self._text[: (start := self._left[-1].start)], self._text[start:]
        place = f"at character {start + 1}" if after else "at its end"
        raise InputError(printable(f"the formula needs {wanted} {place}: {before}<HERE>{after}"))
