"""Turns an L-system's rules into strokes without ever building the rewritten word."""

import itertools
from collections.abc import Mapping

import numpy as np
from jaxtyping import Complex, Float, Int, UInt8

from ifs_jax.compiling import compiled, fast, put
from ifs_jax.errors import InputError

COMMANDS = "+-|![]"
MAX_STROKES = 10_000_000
MAX_SYMBOLS = 200_000_000
MAX_OPEN_BRACKETS = 1_000_000
MAX_WRITTEN = 1_000_000

LEFT, RIGHT, ABOUT, NEGATE, SAVE, RESTORE, DRAW, MOVE, NOTHING = range(9)
MIRROR = str.maketrans("+-", "-+")


def mirrored(word: str) -> str:
    return word.translate(MIRROR)


def spelt_turn(units: int) -> str:
    return "+" * units + "-" * -units


class Turtle:
    """Rules as arrays. Symbols are numbered, and the last body is the axiom."""

    @staticmethod
    def split(word: str) -> list[str]:
        return list(word)

    def __init__(self, axiom: str, rules: Mapping[str, str], draw: str, move: str) -> None:
        if len(axiom) + sum(map(len, rules.values())) > MAX_WRITTEN:
            raise InputError(f"the axiom and rules have more than {MAX_WRITTEN:,} symbols")
        start, words = self.split(axiom), {letter: self.split(body) for letter, body in rules.items()}
        self._symbols = symbols = list(dict.fromkeys(itertools.chain(COMMANDS, start, words, *words.values())))
        number = {symbol: index for index, symbol in enumerate(symbols)}
        bodies = [*(words.get(symbol, [symbol]) for symbol in symbols), start]
        self._bodies = np.array([number[part] for body in bodies for part in body], np.int64)
        self._starts = np.cumsum([0, *map(len, bodies)])
        self._rewritten = np.array([rules.get(symbol, symbol) != symbol for symbol in symbols])
        letters = [DRAW if s in draw else MOVE if s in move else NOTHING for s in symbols[len(COMMANDS) :]]
        self._actions = np.array([*range(len(COMMANDS)), *letters])

    def sizes(self, iterations: int) -> Float[np.ndarray, "iteration 3"]:
        """Strokes, symbols and `[` in the word after 0, 1, ... `iterations` rewritings: counted, not drawn."""
        return word_sizes(self._bodies, self._starts, self._actions, iterations)

    def strokes(self, angle: float, iterations: int) -> Complex[np.ndarray, "stroke 2"]:
        """Start and end of each unit stroke. The turtle starts at the origin, heading right."""
        result, saved = (np.empty((count, 2), np.complex128) for count in self._room(iterations))
        turn = np.exp(1j * np.radians(angle))
        fault = walk(self._bodies, self._starts, self._rewritten, self._actions, iterations, turn, saved, result)
        if fault == RESTORE:
            raise InputError("a ] has nothing to restore")
        if fault == SAVE:
            raise InputError(f"more than {MAX_OPEN_BRACKETS:,} brackets are open at once")
        return result

    def pens(self, iterations: int) -> UInt8[np.ndarray, " stroke"] | None:
        """Each stroke's pen, if the rules change pens."""
        return None

    def _room(self, iterations: int) -> tuple[int, int]:
        """For how many strokes and open brackets."""
        strokes, symbols, saves = self.sizes(iterations)[-1]
        for count, limit, what in ((strokes, MAX_STROKES, "strokes"), (symbols, MAX_SYMBOLS, "symbols")):
            if count > limit:
                raise InputError(f"{iterations} iterations make {count:.3g} {what}; the limit is {limit:,}")
        return int(strokes), int(min(saves, MAX_OPEN_BRACKETS))


@compiled
def word_sizes(
    bodies: Int[np.ndarray, " part"], starts: Int[np.ndarray, " body"], actions: Int[np.ndarray, " symbol"], last: int
) -> Float[np.ndarray, "iteration 3"]:
    axiom = len(actions)
    sizes, totals = np.zeros((2, axiom + 1, 3)), np.zeros((last + 1, 3))
    for symbol in range(axiom):
        sizes[0, symbol, 0], sizes[0, symbol, 1], sizes[0, symbol, 2] = (
            actions[symbol] == DRAW,
            1,
            actions[symbol] == SAVE,
        )
    for iteration in range(last + 1):
        old, new = iteration % 2, 1 - iteration % 2
        for kind in range(3):
            for body in range(axiom + 1):
                size = 0.0
                for place in range(starts[body], starts[body + 1]):
                    size += sizes[old, bodies[place], kind]
                sizes[new, body, kind] = size
            totals[iteration, kind] = sizes[new, axiom, kind]
    return totals


@fast
def walk(
    bodies: Int[np.ndarray, " part"],
    starts: Int[np.ndarray, " body"],
    rewritten: np.ndarray,
    actions: Int[np.ndarray, " symbol"],
    iterations: int,
    turn: complex,
    saved: Complex[np.ndarray, "bracket 2"],
    strokes: Complex[np.ndarray, "stroke 2"],
) -> int:
    """Fills `strokes` depth first. Returns the action that failed, or NOTHING.

    A symbol at a given depth and handedness always draws the same figure. Unless it leaves a bracket open or closes
    an outer one, its strokes are copied from its first occurrence, turned and shifted, instead of walked again.
    """
    axiom = len(actions)
    shape = (axiom + 1, iterations + 2, 2)
    # First stroke, end of the strokes, and 0 (unknown), 1 (keeps the handedness) or 2 (flips it).
    known = np.zeros((*shape, 3), np.int64)
    # Position and heading before and after.
    poses = np.empty((*shape, 4), np.complex128)
    # For each depth: the symbol, the next part of its body, and on entry handedness, open brackets and strokes drawn;
    # last, the fewest brackets open since entry.
    calls = np.empty((iterations + 2, 6), np.int64)
    entries = np.empty((iterations + 2, 2), np.complex128)
    position, heading, negated, opened, drawn = 0j, 1 + 0j, 0, 0, 0
    depth = iterations
    put(calls[depth], (axiom, starts[axiom], 0, 0, 0, 0))
    while depth <= iterations:
        caller, cursor = calls[depth, 0], calls[depth, 1]
        if cursor == starts[caller + 1]:
            _, _, was_negated, was_open, first, fewest = calls[depth]
            if opened == was_open and fewest >= was_open:
                put(known[caller, depth, was_negated], (first, drawn, 1 + (negated != was_negated)))
                put(poses[caller, depth, was_negated], (entries[depth, 0], entries[depth, 1], position, heading))
            depth += 1
            calls[depth, 5] = min(calls[depth, 5], fewest)
            continue
        symbol = bodies[cursor]
        calls[depth, 1] += 1
        if depth > 0 and rewritten[symbol]:
            first, end, outcome = known[symbol, depth - 1, negated]
            if outcome == 0:
                depth -= 1
                put(calls[depth], (symbol, starts[symbol], negated, opened, drawn, opened))
                entries[depth, 0], entries[depth, 1] = position, heading
                continue
            start, start_heading, finish, finish_heading = poses[symbol, depth - 1, negated]
            spin = heading / start_heading
            shift = position - spin * start
            for stroke in range(first, end):
                strokes[drawn, 0] = strokes[stroke, 0] * spin + shift
                strokes[drawn, 1] = strokes[stroke, 1] * spin + shift
                drawn += 1
            position, heading = finish * spin + shift, finish_heading * spin
            negated ^= outcome - 1
            continue
        action = actions[symbol]
        if action == DRAW:
            strokes[drawn, 0], strokes[drawn, 1] = position, position + heading
            position += heading
            drawn += 1
        elif action == MOVE:
            position += heading
        elif action <= RIGHT:
            heading *= turn if action == negated else turn.conjugate()
        elif action == ABOUT:
            heading = -heading
        elif action == NEGATE:
            negated ^= 1
        elif action == SAVE:
            if opened == len(saved):
                return SAVE
            saved[opened, 0], saved[opened, 1] = position, heading
            opened += 1
        elif action == RESTORE:
            if opened == 0:
                return RESTORE
            opened -= 1
            position, heading = saved[opened, 0], saved[opened, 1]
            calls[depth, 5] = min(calls[depth, 5], opened)
    return NOTHING
