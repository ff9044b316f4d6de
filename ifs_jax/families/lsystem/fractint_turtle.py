"""Fractint's turtle, which has a second heading, a step that can be scaled, and pens."""

import math
import re
import string

import numpy as np
from jaxtyping import Bool, Complex, Float, Int, UInt8

from ifs_jax.compiling import compiled, put
from ifs_jax.errors import InputError
from ifs_jax.families.lsystem.turtle import ABOUT, DRAW, LEFT, MOVE, NEGATE, NOTHING, RESTORE, RIGHT, SAVE, Turtle

DRAWING_LETTERS, MOVING_LETTERS = "FD", "GM"
PEN_COMMANDS = "C<>"
# These can have no rule.
RESERVED = "+-|![]@\\/" + PEN_COMMANDS
FIRST_PEN = 15
SWIVEL, SCALE, PICK_PEN, SHIFT_PEN = range(NOTHING + 1, NOTHING + 5)

_NUMBERED = {"\\": SWIVEL, "/": SWIVEL, "@": SCALE, "C": PICK_PEN, "<": SHIFT_PEN, ">": SHIFT_PEN}
_TOKEN = re.compile(r"[@\\/C<>][IQ]{0,2}[0-9.]*|.", re.DOTALL)
_CAPITALS = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)


def in_capitals(word: str) -> str:
    return word.translate(_CAPITALS)


def tokens(word: str) -> list[str]:
    """A number goes with its command. Brackets match within the word, which a stray `]` ends."""
    found, depth = [], 0
    for token in _TOKEN.findall(word):
        depth += (token == "[") - (token == "]")
        if depth < 0:
            break
        found.append(token)
    return found + ["]"] * depth


def without_pens(word: str) -> str:
    return "".join(token for token in tokens(word) if token[0] not in PEN_COMMANDS)


def about_units(angle: float) -> int | None:
    """If a whole turn is an odd number of angles, `|` is this many `-`. Otherwise it is half a turn."""
    count = 360 / abs(angle) if abs(angle) > 1e-6 else 0.0
    return round(count) // 2 if abs(count - round(count)) < 1e-9 and round(count) % 2 else None


def _amount(token: str) -> float:
    """The command's number, which is 0 if it is missing. `I` inverts it and `Q` takes its root."""
    digits = ".".join(token[1:].lstrip("IQ").split(".")[:2])
    amount = min(float(f"0{digits}"), 1e100) ** (0.5 if "Q" in token else 1)
    amount = min(1 / amount, 1e100) if "I" in token and amount else amount
    return -amount if token[0] in "/>" else amount


class FractintTurtle(Turtle):
    @staticmethod
    def split(word: str) -> list[str]:
        return tokens(word)

    def __init__(self, axiom: str, rules: dict[str, str]) -> None:
        super().__init__(axiom, rules, DRAWING_LETTERS, MOVING_LETTERS)
        self._amounts = np.array([float(symbol in ("D", "M")) for symbol in self._symbols])
        for index, symbol in enumerate(self._symbols):
            if symbol[0] in _NUMBERED:
                self._actions[index], self._amounts[index] = _NUMBERED[symbol[0]], _amount(symbol)

    def strokes(self, angle: float, iterations: int) -> Complex[np.ndarray, "stroke 2"]:
        """Scaled so that their mean length is 1. A negative angle mirrors both headings."""
        return self._drawn(angle, iterations)[0]

    def pens(self, iterations: int) -> UInt8[np.ndarray, " stroke"] | None:
        has_pens = np.isin(self._actions, (PICK_PEN, SHIFT_PEN)).any()
        return self._drawn(0.0, iterations)[1] if has_pens else None

    def _drawn(
        self, angle: float, iterations: int
    ) -> tuple[Complex[np.ndarray, "stroke 2"], UInt8[np.ndarray, " stroke"]]:
        count, brackets = self._room(iterations)
        strokes, pens = np.empty((count, 2), np.complex128), np.empty(count, np.uint8)
        units = about_units(angle)
        turns = (math.radians(angle), math.pi if units is None else -units * math.radians(angle))
        program = (self._bodies, self._starts, self._rewritten, self._actions, self._amounts)
        count, length = _walk(*program, iterations, *turns, np.empty((brackets, 5), np.complex128), strokes, pens)
        if count < 0:
            raise InputError(f"more than {brackets:,} brackets are open at once")
        if count and not 1e-100 < length < 1e100:
            raise InputError(f"after {iterations} iterations, @ has scaled the step out of all measure")
        strokes[:count] *= count / (length or 1)
        return strokes[:count], pens[:count]


@compiled
def _walk(
    bodies: Int[np.ndarray, " part"],
    starts: Int[np.ndarray, " body"],
    rewritten: Bool[np.ndarray, " symbol"],
    actions: Int[np.ndarray, " symbol"],
    amounts: Float[np.ndarray, " symbol"],
    iterations: int,
    angle: float,
    about: float,
    saved: Complex[np.ndarray, "bracket 5"],
    strokes: Complex[np.ndarray, "stroke 2"],
    pens: UInt8[np.ndarray, " stroke"],
) -> tuple[int, float]:
    """Fills `strokes` and `pens`. Returns their number, or -1 if `saved` is too small, and the length of all steps.

    A letter's amount says whether it steps along the second heading.
    """
    turn, about_turn = np.exp(1j * angle), np.exp(1j * about)
    swivels = np.exp(1j * np.radians(amounts) * math.copysign(1.0, angle))
    # For each depth: the next part of the body, and the body's end.
    cursors, ends = np.empty(iterations + 2, np.int64), np.empty(iterations + 2, np.int64)
    position, heading, second, step, negated, pen = 0j, 1 + 0j, 1 + 0j, 1.0, False, FIRST_PEN
    depth, opened, drawn, length = iterations, 0, 0, 0.0
    cursors[depth], ends[depth] = starts[-2], starts[-1]
    while depth <= iterations:
        if cursors[depth] == ends[depth]:
            depth += 1
            continue
        symbol = bodies[cursors[depth]]
        cursors[depth] += 1
        action, amount = actions[symbol], amounts[symbol]
        if depth > 0 and rewritten[symbol]:
            depth -= 1
            cursors[depth], ends[depth] = starts[symbol], starts[symbol + 1]
        elif action in (DRAW, MOVE):
            start, position = position, position + step * (second if amount else heading)
            if action == DRAW and step != 0:
                strokes[drawn, 0], strokes[drawn, 1], pens[drawn] = start, position, pen
                drawn, length = drawn + 1, length + step
            elif not step < 1e100:
                return 1, step
        elif action in (LEFT, RIGHT):
            heading *= turn if (action == LEFT) != negated else turn.conjugate()
        elif action == ABOUT:
            heading *= about_turn
        elif action == SWIVEL:
            second *= swivels[symbol].conjugate() if negated else swivels[symbol]
        elif action == NEGATE:
            negated = not negated
        elif action == SCALE:
            step *= amount
        elif action == PICK_PEN:
            pen = int(amount % 256)
        elif action == SHIFT_PEN:
            # Shifting passes over pen 0, the background.
            pen = int((pen + np.trunc(amount)) % 256) or (1 if amount > 0 else 255)
        elif action == SAVE:
            if opened == len(saved):
                return -1, length
            put(saved[opened], (position, heading, second, complex(step, pen), 1j * negated))
            opened += 1
        elif action == RESTORE:
            opened -= 1
            position, heading, second, sizes, flag = saved[opened]
            step, pen, negated = sizes.real, int(sizes.imag), flag != 0
    return drawn, length
