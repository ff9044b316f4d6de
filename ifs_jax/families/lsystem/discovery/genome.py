"""A grammar as one small array, which compiled code can copy, change and draw."""

import numpy as np
from jaxtyping import Complex, Int

from ifs_jax.families.lsystem import turtle
from ifs_jax.families.lsystem.discovery.compiling import helper
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.families.lsystem.turtle import COMMANDS, DRAW, MOVE, NOTHING

LETTERS = "FGHJK"
# Symbols are numbered as the turtle's commands are, and the letters follow.
FIRST_LETTER = len(COMMANDS)
# A row for each letter's rule, one for the axiom, and one of settings.
AXIOM, SETTINGS = len(LETTERS), len(LETTERS) + 1
# A rule's row holds its size, what its letter does, and its symbols.
SIZE, ACTION, BODY, ROOM = 0, 1, 2, 64
# ANGLE is in hundredths of a degree. TWIN says how the second rule follows from the first.
ANGLE, ITERATIONS, TWIN = range(3)
MIRRORED, REVERSED = 1, 2
FEWEST_STROKES, MOST_STROKES = 6, 5200
_MOST_ITERATIONS, _MOST_SYMBOLS = 13, 200_000

Genome = Int[np.ndarray, "row place"]


def encode(system: LSystem) -> Genome | None:
    """None if the system does not fit. The rules that grow most come first, since most changes are made to those."""
    used = set(system.axiom + "".join(system.rules) + "".join(system.rules.values())) - set(COMMANDS)
    letters = sorted(used, key=lambda letter: (-len(system.rules.get(letter, "")), letter))
    words = [*(system.rules.get(letter, letter) for letter in letters), system.axiom]
    if len(letters) > len(LETTERS) or max(map(len, words)) > ROOM - BODY - 8 or set(system.rules) & set(COMMANDS):
        return None
    genome, symbols = blank(), COMMANDS + "".join(letters)
    for row, word in zip([*range(len(letters)), AXIOM], words, strict=True):
        genome[row, SIZE] = len(word)
        genome[row, BODY : BODY + len(word)] = [symbols.index(symbol) for symbol in word]
    for row, letter in enumerate(letters):
        genome[row, ACTION] = DRAW if letter in system.draw else MOVE if letter in system.move else NOTHING
    genome[SETTINGS, :2] = round(100 * ((system.angle + 180) % 360 - 180)), system.iterations
    return genome


def decode(genome: Genome) -> LSystem:
    *bodies, axiom = (
        "".join((COMMANDS + LETTERS)[symbol] for symbol in row[BODY : BODY + row[SIZE]]) for row in genome[:SETTINGS]
    )
    draw, move = ("".join(np.array([*LETTERS])[genome[:AXIOM, ACTION] == action]) for action in (DRAW, MOVE))
    angle, iterations = genome[SETTINGS, :2].tolist()
    return LSystem(axiom, dict(zip(LETTERS, bodies, strict=True)), angle / 100, iterations, draw, move)


def blank() -> Genome:
    """Every letter draws and stays as it is, and the axiom is the first."""
    genome = np.zeros((SETTINGS + 1, ROOM), np.int64)
    for row in range(SETTINGS):
        genome[row, SIZE], genome[row, ACTION], genome[row, BODY] = 1, DRAW, FIRST_LETTER + row % AXIOM
    return genome


@helper
def draw(genome: Genome, wanted: float, strokes: Complex[np.ndarray, "stroke 2"]) -> int:
    """Sets the iterations that give nearest to `wanted` strokes, fills `strokes` and returns their number.

    The strokes are counted rule by rule first, so a grammar with too few or too many gives 0 and is never drawn.
    """
    symbol_count = FIRST_LETTER + AXIOM
    bodies, starts = np.arange(FIRST_LETTER + SETTINGS * ROOM), np.arange(symbol_count + 2)
    actions, rewritten = np.arange(symbol_count), np.zeros(symbol_count, np.bool_)
    for row in range(SETTINGS):
        symbol, size = FIRST_LETTER + row, genome[row, SIZE]
        starts[symbol + 1] = starts[symbol] + size
        for place in range(size):
            bodies[starts[symbol] + place] = genome[row, BODY + place]
        if row < AXIOM:
            actions[symbol], rewritten[symbol] = genome[row, ACTION], size != 1 or genome[row, BODY] != symbol
    sizes, iterations, nearest = turtle.word_sizes(bodies, starts, actions, _MOST_ITERATIONS), 0, np.inf
    for count in range(1, len(sizes)):
        is_drawable = FEWEST_STROKES <= sizes[count, 0] <= MOST_STROKES and sizes[count, 1] <= _MOST_SYMBOLS
        if is_drawable and max(sizes[count, 0] / wanted, wanted / sizes[count, 0]) < nearest:
            iterations, nearest = count, max(sizes[count, 0] / wanted, wanted / sizes[count, 0])
    if not iterations:
        return 0
    genome[SETTINGS, ITERATIONS] = iterations
    turn, saved = np.exp(1j * np.radians(genome[SETTINGS, ANGLE] / 100)), np.empty((100, 2), np.complex128)
    fault = turtle.walk(bodies, starts, rewritten, actions, iterations, turn, saved, strokes)
    return int(sizes[iterations, 0]) if fault == NOTHING else 0
