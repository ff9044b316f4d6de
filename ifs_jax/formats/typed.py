"""Systems as people type them: a value of c, or an axiom and rules."""

import dataclasses
import re
from collections.abc import Sequence

from ifs_jax.errors import InputError
from ifs_jax.systems import LSystem
from ifs_jax.systems.depth import legible_iterations
from ifs_jax.systems.lsystem import PIXEL_LINE_WIDTH

_NUMBER = r"(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[+-]?\d+)?"
_TERM = rf"(?:{_NUMBER}\*?i|i\*?{_NUMBER}|i|{_NUMBER})"
_SUM = re.compile(rf"([+-]?{_TERM})(?:([+-])([+-]?{_TERM}))?")
_PAIR = re.compile(rf"([+-]?{_NUMBER})(?:\s*[,;]\s*|\s+)([+-]?{_NUMBER})")
_ARROW = re.compile(r"\s*\(?(\S)\s*(?:-+>|=>|::?=|[=:\N{RIGHTWARDS ARROW}\N{LONG RIGHTWARDS ARROW}])(.*?)\)?\s*")
_PLAIN_SIGNS = str.maketrans("\N{MINUS SIGN}\N{EN DASH}j", "--i")


def typed_c(text: str) -> complex | None:
    """None if the text is no complex number."""
    text = re.sub(r"^\s*c\s*=", "", text.lower().translate(_PLAIN_SIGNS)).strip(" ()[]{}")
    if re.fullmatch(r"[+-]?\d+,\d+", text):
        raise InputError(
            f"{text} may be one number or two; write {text.replace(',', '.')} or {text.replace(',', '+')}i"
        )
    if terms := _SUM.fullmatch(re.sub(r"\s*([-+*i])\s*", r"\1", text)):
        first, sign, second = terms.groups()
        if second is None:
            return _value(first)
        if ("i" in first) != ("i" in second):
            return _value(first) + _value(second) * (-1 if sign == "-" else 1)
    pair = _PAIR.fullmatch(text)
    return _value(pair[1]) + 1j * _value(pair[2]) if pair else None


def _value(term: str) -> complex:
    digits = re.sub(r"[i*]", "", term).replace(",", ".")
    value = float(digits + "1" * (digits in ("", "+", "-")))
    return complex(0, value) if "i" in term else complex(value)


def typed_lsystem(
    axiom: str, rules: Sequence[str], angle: float, draw: str | None = None, move: str | None = None
) -> LSystem:
    """Each of `rules` may hold several, between commas or semicolons. F and G draw and f moves, if there is an F."""
    table: dict[str, str] = {}
    for text in filter(str.strip, re.split(r"[,;\n]", ",".join(rules))):
        if not (rule := _ARROW.fullmatch(text.replace("\N{MINUS SIGN}", "-"))):
            raise InputError(f"a rule is one symbol, = or ->, and its replacement, as in F=F+F--F+F, not {text!r}")
        if table.setdefault(rule[1], rule[2]) != rule[2]:
            raise InputError(f"{rule[1]} has two rules")
    letters = [symbol for symbol in dict.fromkeys(axiom + "".join(table.values())) if symbol.isalnum()]
    if move is None:
        move = "f" * ({"F", "f"} <= set(letters) and "f" not in (draw or ""))
    if draw is None:
        usual = next((pair for pair in ("FG", "fg") if pair[0] in letters), letters)
        draw = "".join(letter for letter in letters if letter in usual and letter not in move)
    system = LSystem(axiom, table, angle, 0, draw, move, line_width=PIXEL_LINE_WIDTH)
    return dataclasses.replace(system, iterations=legible_iterations(system))
