"""The shortest and plainest spelling of a grammar that draws the very same strokes."""

import dataclasses
import itertools
import re
from collections.abc import Iterator

import numpy as np
from jaxtyping import Complex, Float

from ifs_jax.errors import InputError
from ifs_jax.families.lsystem.raster import Pose, bounds
from ifs_jax.families.lsystem.search.fit import Fit
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.families.lsystem.turtle import COMMANDS, MIRROR, mirrored, spelt_turn

_DRAWING_NAMES, _MOVING_NAMES, _IDLE_NAMES = "FGHIJKLMN", "fghijklmn", "XYZWVUTSRQPOABCDE"
_AXIOM = ""
_BEYOND_CATALOGUES = 7


def symbol_count(system: LSystem) -> int:
    return len(system.axiom) + sum(1 + len(body) for body in system.rules.values())


def shortened(fit: Fit) -> Fit:
    """The pose follows, so that the strokes stay where they are."""
    fit = plain(fit)
    strokes = _strokes(fit.system)
    figure, box = _figure(strokes), _box(strokes)
    while system := _first_to_draw(figure, box, _shorter(fit.system)):
        (old, old_end), (new, new_end) = fit.system.screen_strokes()[0], system.screen_strokes()[0]
        pose = Pose(fit.pose.scale * (old_end - old) / (new_end - new), 0j, fit.pose.stretch)
        fit = plain(dataclasses.replace(fit, system=system, pose=pose.pinned(new, complex(fit.pose.apply(old)))))
    return fit


def plain(fit: Fit) -> Fit:
    """Among fits of one figure, the shorter will be preferred, and any catalogue entry to both."""
    system = plain_system(fit.system)
    return dataclasses.replace(fit, system=system, prior_cost=_BEYOND_CATALOGUES + symbol_count(system))


def plain_system(system: LSystem) -> LSystem:
    """The same strokes in the same place, with a positive angle, the usual letters and no idle rules."""
    axiom, iterations, used = system.axiom, system.iterations, ""
    if axiom in system.rules and iterations and axiom not in "".join(system.rules.values()):
        axiom, iterations = system.rules[axiom], iterations - 1
    found = axiom
    while found:
        used += found
        found = "".join(system.rules.get(letter, "") for letter in found)
        found = "".join(dict.fromkeys(letter for letter in found if letter not in used))
    letters = [letter for letter in dict.fromkeys(used) if letter not in COMMANDS]
    draw, move = ([letter for letter in letters if letter in some] for some in (system.draw, system.move))
    move = [letter for letter in move if letter not in draw]
    idle = [letter for letter in letters if letter not in draw + move]
    if len(draw) > len(_DRAWING_NAMES) or len(move) > len(_MOVING_NAMES) or len(idle) > len(_IDLE_NAMES):
        return system
    names = dict(itertools.chain(*map(zip, (draw, move, idle), (_DRAWING_NAMES, _MOVING_NAMES, _IDLE_NAMES))))
    table = str.maketrans(names) | (MIRROR if system.angle < 0 else {})
    rules = {names[letter]: system.rules.get(letter, letter).translate(table) for letter in letters}
    return LSystem(
        axiom.translate(table),
        {letter: body for letter, body in rules.items() if body != letter},
        abs(system.angle),
        iterations,
        _DRAWING_NAMES[: len(draw)],
        _MOVING_NAMES[: len(move)],
        mirror=system.mirror,
    )


def _shorter(system: LSystem) -> Iterator[LSystem]:
    words = {_AXIOM: system.axiom, **system.rules}

    def changed(changes: dict[str, str]) -> LSystem:
        rules = words | changes
        return dataclasses.replace(system, axiom=rules.pop(_AXIOM), rules=rules)

    for letter, word in words.items():
        yield from (changed({letter: shorter}) for shorter in dict.fromkeys(_cuts(word, system.angle)))
    for letter in system.rules:
        # One letter may do another's work, or none at all.
        for other in ("", *(each for each in system.rules if each != letter)):
            merged = changed({each: word.replace(letter, other) for each, word in words.items()} | {letter: letter})
            yield dataclasses.replace(
                merged, rules={each: body for each, body in merged.rules.items() if each != letter}
            )


def _cuts(word: str, angle: float) -> Iterator[str]:
    """The word less a branch, a pair of brackets, a symbol or two that may cancel; or with a run of turns respelled."""
    opened = []
    for place, symbol in enumerate(word):
        if symbol == "[":
            opened.append(place)
        elif symbol == "]" and opened:
            start = opened.pop()
            yield word[:start] + word[place + 1 :]
            yield word[:start] + word[start + 1 : place] + word[place + 1 :]
            for turn in "+-":
                # A branch that turns back at its end, as in +[F]-.
                if word[start - 1 : start] == turn and word[place + 1 : place + 2] == mirrored(turn):
                    yield f"{word[: start - 1]}[{turn}{word[start + 1 : place]}]{word[place + 2 :]}"
        else:
            yield word[:place] + word[place + 1 :]
    for run in re.finditer(r"[-+|]{2,}", word):
        wanted = angle * (run[0].count("+") - run[0].count("-")) + 180 * run[0].count("|")
        for count in sorted(range(1 - len(run[0]), len(run[0])), key=abs):
            if (count * angle - wanted) % 360 == 0:
                yield word[: run.start()] + spelt_turn(count) + word[run.end() :]
    for first, second in itertools.combinations((each.start() for each in re.finditer(r"[-+|!]", word)), 2):
        if word[first] == mirrored(word[second]) and (word[first] in "|!" or second == len(word) - 1):
            yield word[:first] + word[first + 1 : second] + word[second + 1 :]


def _first_to_draw(figure: Float[np.ndarray, " middle"], box: complex, forms: Iterator[LSystem]) -> LSystem | None:
    """Mirrored or not, as the figure needs."""
    for form in forms:
        strokes = _strokes(form)
        # Most have another box, which is far quicker to tell.
        for mirror in (False, True) if abs(_box(strokes) - box) < 1e-3 else ():
            if np.array_equal(_figure(strokes if mirror == form.mirror else strokes.conj()), figure):
                return dataclasses.replace(form, mirror=mirror)
    return None


def _strokes(system: LSystem) -> Complex[np.ndarray, "stroke 2"]:
    """There are none if it cannot be drawn."""
    try:
        return system.screen_strokes()
    except InputError:
        return np.empty((0, 2), complex)


def _box(strokes: Complex[np.ndarray, "stroke 2"]) -> complex:
    """The figure's extent along its first stroke, and across it."""
    low, high = bounds(strokes, 1 / (strokes[0, 1] - strokes[0, 0])) if len(strokes) else (0j, 0j)
    return high - low


def _figure(strokes: Complex[np.ndarray, "stroke 2"]) -> Float[np.ndarray, " middle"]:
    """The middles of the distinct strokes, as seen from the first."""
    if not len(strokes):
        return np.empty(0)
    middles = (strokes.mean(1) - strokes[0, 0]) / (strokes[0, 1] - strokes[0, 0])
    # An odd direction and offset keep a lattice's points apart, and off the edges of the rounding.
    return np.unique(np.floor(1e4 * (middles.real + np.e * middles.imag) + 0.37))
