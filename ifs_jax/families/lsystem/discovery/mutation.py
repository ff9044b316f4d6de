"""Random grammars, and random changes to them. Both are made of the same small edits."""

import numpy as np
from jaxtyping import Float

from ifs_jax.families.lsystem.discovery.compiling import helper, inlined
from ifs_jax.families.lsystem.discovery.genome import (
    ACTION,
    ANGLE,
    AXIOM,
    BODY,
    FIRST_LETTER,
    MIRRORED,
    REVERSED,
    ROOM,
    SETTINGS,
    SIZE,
    TWIN,
    Genome,
)
from ifs_jax.families.lsystem.turtle import DRAW, LEFT, MOVE, NOTHING, RESTORE, RIGHT, SAVE

# One rule, without and with branches; a rule whose second letter only lengthens; and two rules that are twins.
CURVE, PLANT, STEMMED_CURVE, STEMMED_PLANT, TWINS = KINDS = tuple(range(5))
_LONGEST_EDIT = 14


@helper
def randomise(genome: Genome, kind: int, angles: Float[np.ndarray, " angle"]) -> None:
    """`genome` starts blank. `angles` are drawn from evenly, except for most plants."""
    is_plant = kind in (PLANT, STEMMED_PLANT)
    is_free = is_plant and _chance(0.8)
    genome[SETTINGS, ANGLE] = 100 * (np.random.uniform(12, 48) if is_free else angles[_below(len(angles))])
    if kind in (STEMMED_CURVE, STEMMED_PLANT):
        _insert(genome, 1, 0, FIRST_LETTER + 1, 1 if _chance(0.8) else 2)
        genome[1, ACTION] = MOVE if not is_plant and _chance(0.2) else DRAW
        genome[0, ACTION] = NOTHING if is_plant and _chance(0.5) else DRAW
        if is_plant:
            _insert(genome, 0, 0, FIRST_LETTER + 1, 1)
    if kind == TWINS:
        genome[SETTINGS, TWIN], genome[0, BODY] = 1 + _below(3), FIRST_LETTER + _below(2)
    for _ in range(1 + _below(3) + _below(3) + (0 if is_plant else _below(3))):
        place = genome[0, SIZE] if _chance(0.7) else 1 + _below(genome[0, SIZE])
        _add_letter(genome, 0, place, 1 if kind in (CURVE, PLANT) else 2, 0.55 * is_plant)
    if _chance(0.25):
        _make_symmetric(genome, 0)
    if not is_plant and _chance(0.45):
        _make_polygon(genome)
    _settle(genome, 0, _chance(0.3 if kind in (TWINS, STEMMED_PLANT) else 0.9))


@helper
def mutate(genome: Genome, angles: Float[np.ndarray, " angle"]) -> None:
    letters = 2 if genome[SETTINGS, TWIN] else 1
    for row in (AXIOM, 0, 1, 2, 3):
        for place in range(genome[row, SIZE] if row < letters or row == AXIOM else 0):
            letters = max(letters, genome[row, BODY + place] - FIRST_LETTER + 1)
    choice = np.random.random()
    row = 0 if choice < 0.45 else _below(letters) if choice < 0.92 else AXIOM
    if _chance(0.05 if row != 1 else 1.0):
        genome[SETTINGS, TWIN] = 0
    is_balanced = _net_turn(genome, row) == 0
    for _ in range(1 + _chance(0.45) + _chance(0.2)):
        if genome[row, SIZE] < ROOM - BODY - _LONGEST_EDIT:
            _edit(genome, row, min(letters + _chance(0.03), AXIOM), angles)
    if row != AXIOM and _chance(0.15):
        _make_symmetric(genome, row)
    _settle(genome, row, row != AXIOM and _chance(0.7 if is_balanced else 0.15))


@helper
def _edit(genome: Genome, row: int, letters: int, angles: Float[np.ndarray, " angle"]) -> None:
    size, choice, angle = genome[row, SIZE], 100 * np.random.random(), genome[SETTINGS, ANGLE]
    place, other = _below(max(size, 1)), _below(size + 1)
    symbol, end = genome[row, BODY + place], _part_end(genome, row, place)
    if choice < 24 or size == 0:
        _add_letter(genome, row, other, letters, 0.5 if abs(angle) < 5000 else 0.12)
    elif choice < 42:
        # Half the time a letter's turn goes with it, and a branch's contents with its brackets.
        if symbol == SAVE and _chance(0.4):
            _delete(genome, row, end - 1, end)
            end = place + 1
        has_turn = place > 0 and genome[row, BODY + place - 1] <= RIGHT and _chance(0.5)
        _delete(genome, row, place - has_turn, end)
    elif choice < 50:
        _insert(genome, row, other, _below(2), 1)
    elif choice < 60:
        side = _below(2)
        _insert(genome, row, max(place, other), 1 - side, 1)
        _insert(genome, row, min(place, other), side, 1)
    elif choice < 68:
        for each in range(BODY + place, BODY + end):
            if genome[row, each] <= RIGHT:
                genome[row, each] ^= 1
        if symbol >= FIRST_LETTER:
            genome[row, BODY + place] = FIRST_LETTER + _below(letters)
    elif choice < 74:
        while end < size and genome[row, BODY + end] != RESTORE and _chance(0.65):
            end = _part_end(genome, row, end)
        _insert(genome, row, end, RESTORE, 1)
        _insert(genome, row, place, SAVE, 1)
    elif choice < 88:
        while end < size and genome[row, BODY + end] != RESTORE and _chance(0.35):
            end = _part_end(genome, row, end)
        part = genome[
            row, BODY + place : BODY + min(end, place + _LONGEST_EDIT * (end - place <= _LONGEST_EDIT))
        ].copy()
        if _chance(0.75):
            _delete(genome, row, place, place + len(part))
        other = _below(genome[row, SIZE] + 1)
        for each in range(len(part)):
            _insert(genome, row, other + each, part[each], 1)
    elif choice < 94:
        is_plain = angle % 1500 == 0 or _chance(0.3)
        genome[SETTINGS, ANGLE] = 100 * angles[_below(len(angles))] if is_plain else angle * np.random.uniform(0.7, 1.3)
    elif choice < 97:
        _make_polygon(genome)
    elif choice < 99:
        genome[_below(letters), ACTION] = (DRAW, DRAW, NOTHING, NOTHING, MOVE)[_below(5)]
    else:
        genome[SETTINGS, TWIN] = _below(4)


@helper
def _add_letter(genome: Genome, row: int, place: int, letters: int, branching: float) -> None:
    """Straight on or after a turn, which may be undone after it; and perhaps as a branch."""
    side, is_branch = _below(2), _chance(branching)
    is_wide = 5500 < genome[SETTINGS, ANGLE] < 10000
    turns = 0 if _chance(0.08 if is_branch else 0.35) else 2 if _chance(0.22 if is_wide else 0.03) else 1
    if is_branch:
        _insert(genome, row, place, RESTORE, 1)
    if _chance(0.4 if is_branch else 0.25):
        _insert(genome, row, place, FIRST_LETTER + _below(letters), 1)
        _insert(genome, row, place, 1 - side, turns * _chance(0.55 if is_branch else 1.0))
    _insert(genome, row, place, FIRST_LETTER + _below(letters), 1)
    _insert(genome, row, place, side, turns)
    if is_branch:
        _insert(genome, row, place, SAVE, 1)


@helper
def _make_symmetric(genome: Genome, row: int) -> None:
    """As people's rules often are: branches in mirrored pairs, or a curve whose second half retells the first."""
    word, size = genome[row, BODY:].copy(), genome[row, SIZE]
    is_branched, side = False, _below(2)
    for place in range(size):
        is_branched |= word[place] == SAVE
    if not is_branched:
        half, is_mirrored = min(size, size // 2 + _below(size // 2 + 2)), _chance(0.55)
        _delete(genome, row, half, size)
        # A middle symbol may be shared by both halves.
        for place in range(half - 1 - _chance(0.5), -1, -1):
            _insert(genome, row, genome[row, SIZE], word[place] ^ (word[place] <= RIGHT and not is_mirrored), 1)
        return
    place = 0
    while place < genome[row, SIZE] < (ROOM - BODY) // 2:
        end = _part_end(genome, row, place)
        if end > place + 1 and genome[row, BODY + place + 1] == 1 - side:
            _delete(genome, row, place, end)
            continue
        is_paired = end > place + 1 and genome[row, BODY + place + 1] == side
        for each in range(end - place if is_paired else 0):
            symbol = genome[row, BODY + place + each]
            _insert(genome, row, end + each, symbol ^ (symbol <= RIGHT), 1)
        place = end + (end - place) * is_paired


@helper
def _make_polygon(genome: Genome) -> None:
    """The axiom becomes the first letter alone, or on each side of a polygon, or on each ray of a star."""
    angle, side, is_star = max(abs(genome[SETTINGS, ANGLE]), 1), _below(2), _chance(0.08)
    turns = 1 if _chance(0.7) else 2 + _chance(0.2)
    sides = 36000 // (angle * turns) if 36000 % (angle * turns) == 0 and angle * turns >= 4500 else 1
    genome[AXIOM, SIZE] = 0
    for corner in range(sides if _chance(0.9) else 1):
        _insert(genome, AXIOM, 0, side, turns * (corner > 0))
        _insert(genome, AXIOM, 0, RESTORE, is_star)
        _insert(genome, AXIOM, 0, FIRST_LETTER, 1)
        _insert(genome, AXIOM, 0, SAVE, is_star)


@helper
def _settle(genome: Genome, row: int, balance: bool) -> None:
    """Drops what has no effect, and makes the twin follow. With `balance`, the rule ends heading as it began."""
    net = _net_turn(genome, row)
    if balance and abs(net) <= 4:
        _insert(genome, row, genome[row, SIZE], RIGHT if net > 0 else LEFT, abs(net))
    size = 0
    for place in range(genome[row, SIZE]):
        symbol = genome[row, BODY + place]
        while size and symbol == RESTORE and genome[row, BODY + size - 1] <= RIGHT:
            size -= 1
        last = genome[row, BODY + size - 1] if size else FIRST_LETTER
        if last + symbol == LEFT + RIGHT or (last == SAVE and symbol == RESTORE):
            size -= 1
        else:
            genome[row, BODY + size], size = symbol, size + 1
    genome[row, SIZE] = size
    twin, size = genome[SETTINGS, TWIN], genome[0, SIZE]
    for place in range(size if twin else 0):
        symbol = genome[0, BODY + (size - 1 - place if twin & REVERSED else place)]
        # Walked backwards, a left turn is a right one.
        is_swapped = (symbol <= RIGHT and twin != MIRRORED | REVERSED) or FIRST_LETTER <= symbol <= FIRST_LETTER + 1
        genome[1, BODY + place] = symbol ^ (is_swapped or (symbol in (SAVE, RESTORE) and twin >= REVERSED))
        genome[1, SIZE], genome[1, ACTION] = size, genome[0, ACTION]
    for each in range(SETTINGS):
        for place in range(BODY + genome[each, SIZE], ROOM):
            genome[each, place] = 0


@helper
def _net_turn(genome: Genome, row: int) -> int:
    net = place = 0
    while place < genome[row, SIZE]:
        net += int(genome[row, BODY + place] == LEFT) - int(genome[row, BODY + place] == RIGHT)
        place = max(_part_end(genome, row, place), place + 1)
    return net


@helper
def _part_end(genome: Genome, row: int, place: int) -> int:
    """Just after the symbol or the whole branch that begins here. A `]` begins nothing."""
    if genome[row, BODY + place] == RESTORE:
        return place
    opened = 0
    for end in range(place, genome[row, SIZE]):
        opened += int(genome[row, BODY + end] == SAVE) - int(genome[row, BODY + end] == RESTORE)
        if opened == 0:
            return end + 1
    return genome[row, SIZE]


@inlined
def _insert(genome: Genome, row: int, place: int, symbol: int, count: int) -> None:
    """Each constant argument would otherwise have a function compiled for it."""
    _insert_copies(genome, np.int64(row), np.int64(place), np.int64(symbol), np.int64(count))


@helper
def _insert_copies(genome: Genome, row: int, place: int, symbol: int, count: int) -> None:
    size, count = genome[row, SIZE], min(count, ROOM - BODY - 1 - genome[row, SIZE])
    for each in range(size + count - 1, place - 1, -1):
        genome[row, BODY + each] = genome[row, BODY + each - count] if each >= place + count else symbol
    genome[row, SIZE] += count


@helper
def _delete(genome: Genome, row: int, start: int, end: int) -> None:
    for each in range(end, genome[row, SIZE]):
        genome[row, BODY + each - end + start] = genome[row, BODY + each]
    genome[row, SIZE] -= end - start


@helper
def _chance(share: float) -> bool:
    return np.random.random() < share


@helper
def _below(count: int) -> int:
    return int(np.random.random() * count)
