"""An L-system as people type it: an axiom and rules."""

import dataclasses
import re
from collections.abc import Iterator, Sequence

from ifs_jax.errors import InputError
from ifs_jax.families.lsystem.depth import legible_iterations
from ifs_jax.families.lsystem.system import PIXEL_LINE_WIDTH, LSystem
from ifs_jax.families.lsystem.turtle import COMMANDS
from ifs_jax.signs import ARROW, plain_signs

# A rule's head: perhaps a parenthesis, one symbol that stands by itself, and an arrow.
_HEAD = re.compile(rf"(?:^|(?<=[\s,;)]))(?:(\()\s*)?([^\s(])\s*(?:{ARROW}|::?=|[=:])")
_RULE_FORM = "a rule is one symbol, = or ->, and its replacement, as in F=F+F--F+F"
_FOREIGN = {
    "@": "scales the step only on Fractint's turtle; put the system in a .l file",
    "()": "gives a symbol a parameter, and parametric L-systems cannot be drawn",
    "&^/\\": "turns in three dimensions, and only flat systems can be drawn",
    "=:>": f"is out of place: {_RULE_FORM}",
}


def typed_lsystem(
    axiom: str, rules: Sequence[str], angle: float, draw: str | None = None, move: str | None = None
) -> LSystem:
    """Each of `rules` may hold several. F and G draw and f moves, if there is an F."""
    table: dict[str, str] = {}
    for letter, body in (rule for text in rules for rule in _rules_in(plain_signs(text))):
        if table.setdefault(letter, body) != body:
            raise InputError(f"{letter} has two rules")
    letters = [symbol for symbol in dict.fromkeys(axiom + "".join(table.values())) if symbol.isalnum()]
    if move is None:
        move = "f" * ({"F", "f"} <= set(letters) and "f" not in (draw or ""))
    if draw is None:
        usual = next((pair for pair in ("FG", "fg") if pair[0] in letters), letters)
        draw = "".join(letter for letter in letters if letter in usual and letter not in move)
    system = LSystem(axiom, table, angle, 0, draw, move, line_width=PIXEL_LINE_WIDTH)
    _check_symbols(system)
    return dataclasses.replace(system, iterations=legible_iterations(system))


def _rules_in(text: str) -> Iterator[tuple[str, str]]:
    """Each rule runs up to the next one's head, whether commas, spaces or parentheses come between."""
    before, *parts = _HEAD.split(text)
    if before.strip(" \t\r\n,;"):
        raise InputError(f"{_RULE_FORM}, not {before.strip()[:80]!r}")
    for opening, letter, rest in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        body = "".join(rest.split()).rstrip(",;")
        yield letter, body.removesuffix(")") if opening else body


def _check_symbols(system: LSystem) -> None:
    """A letter may be there only to be rewritten. Any other symbol that does nothing was meant for another turtle."""
    known = {*COMMANDS, *system.rules, *system.draw, *system.move}
    for symbol in dict.fromkeys(system.words):
        if symbol not in known and not symbol.isalpha():
            causes = (cause for symbols, cause in _FOREIGN.items() if symbol in symbols)
            usual = f"has no rule and is none of the turtle's commands, {' '.join(COMMANDS)}"
            raise InputError(f"the symbol {symbol} {next(causes, usual)}")
