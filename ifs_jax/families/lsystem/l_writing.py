"""Writes an L-system as a `.l` entry that draws the same figure under Fractint's rules."""

import dataclasses
import re
from collections.abc import Iterator

import numpy as np

from ifs_jax.errors import InputError
from ifs_jax.families.lsystem import l_reading, translation
from ifs_jax.families.lsystem.fractint_turtle import about_units, tokens
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.families.lsystem.turtle import spelt_turn
from ifs_jax.formats.fractint_blocks import block_text, blocks, credit, number_text

# Fractint reads lines of under 160 characters.
_LONGEST_WORD = 150
_BOTH_MIRRORED = str.maketrans("+-\\/", "-+/\\")
_SECOND_HEADING = str.maketrans("FG", "DM")
_TURNS = re.compile(r"[+-]+")


def to_text(system: LSystem, name: str) -> str:
    """Each way of writing it is read back and drawn, and the first that gives the same strokes is taken."""
    wanted = system.screen_strokes() * np.exp(-1j * np.radians(system.rotation))
    for form, remarks in _forms(system):
        for written in filter(None, (spelt(form) for spelt in (_on_lattice, _by_degrees))):
            text = _entry(*written, name, [*credit(system.name, system.source), *remarks])
            if text and _draws(text, wanted):
                return text
    raise InputError("Fractint's turtle cannot draw this L-system within its limits; save it as SVG")


def _forms(system: LSystem) -> Iterator[tuple[LSystem, list[str]]]:
    """In Fractint's dialect, unmirrored and with a positive angle."""
    about = about_units(system.angle) if system.dialect else None
    if about is not None and "!" not in system.words:
        system = system.rewritten(lambda word: word.replace("|", "-" * about))
    if system.mirror != (system.angle < 0):
        system = system.rewritten(lambda word: word.translate(_BOTH_MIRRORED))
        # A turn may have a rule of its own.
        rules = {symbol.translate(_BOTH_MIRRORED): body for symbol, body in system.rules.items()}
        system = dataclasses.replace(system, rules=rules)
    system = dataclasses.replace(system, mirror=False, angle=abs(system.angle))
    if system.dialect:
        yield system.rewritten(lambda word: "".join(tokens(word))), []
        return
    if about_units(system.angle) is not None and "|" in system.words:
        # Fractint's own | would fall short of half a turn, unless the angle is halved.
        doubled = system.rewritten(lambda word: word.replace("+", "++").replace("-", "--"))
        system = dataclasses.replace(doubled, angle=system.angle / 2) if not set("+-") & set(system.rules) else system
    if form := translation.growing(system):
        yield form, []
    if form := translation.frozen(system):
        yield form, ["These rules spell out one drawing, which lower orders leave unfinished."]


def _on_lattice(system: LSystem) -> tuple[LSystem, int] | None:
    """With `+` as a whole fraction of a circle, and that fraction's denominator."""
    words, about = system.words, about_units(system.angle)
    for count in l_reading.TURN_COUNTS:
        units = np.array([system.angle, system.rotation * bool(set("FG") & set(words))]) % 360 * count / 360
        keeps_about = "|" not in words or (count % 2 == 0 if about is None else count // 2 == about and count % 2)
        if keeps_about and abs(units - units.round()).max() < 1e-9:
            break
    else:
        return None
    each, first = units.round().astype(int).tolist()

    def turn(total: int) -> str:
        return spelt_turn((total + (count - 1) // 2) % count - (count - 1) // 2)

    system = system.rewritten(lambda word: _TURNS.sub(lambda run: turn(each * _net(run[0])), word))
    start = turn(first) + _swivel(system.rotation) * bool(set("DM") & set(words))
    return dataclasses.replace(system, axiom=start + system.axiom), count


def _by_degrees(system: LSystem) -> tuple[LSystem, int] | None:
    """Along the second heading, which turns by any angle, if that is free."""
    if set("DM\\/") & set(system.words):
        return None
    angle = system.angle

    def translated(word: str) -> str:
        word = _TURNS.sub(lambda run: _swivel(angle * _net(run[0])), word.translate(_SECOND_HEADING))
        return word.replace("|", _swivel(180))

    rules = {letter.translate(_SECOND_HEADING): translated(body) for letter, body in system.rules.items()}
    return dataclasses.replace(system, axiom=_swivel(system.rotation) + translated(system.axiom), rules=rules), 4


def _net(turns: str) -> int:
    return turns.count("+") - turns.count("-")


def _swivel(degrees: float) -> str:
    degrees = round(180 - (180 - degrees) % 360, 10)
    return ("\\" if degrees > 0 else "/") + number_text(abs(degrees)) if degrees else ""


def _entry(system: LSystem, count: int, name: str, remarks: list[str]) -> str | None:
    axiom, rules, order = system.axiom or "[]", dict(system.rules), system.iterations
    if len(axiom) > _LONGEST_WORD:
        # Unlike the axiom, a rule may run over several lines.
        used = system.words + "".join(rules)
        letter = next((letter for letter in translation.FREE_LETTERS if letter not in used), "X")
        axiom, rules[letter], order = letter, axiom, order + 1
    if len(rules) > translation.MOST_RULES:
        return None
    lines = [f"{letter}={part}" for letter, body in rules.items() for part in _wrapped(body)]
    notes = [f"Order {order}", *[f"Stretch {number_text(system.stretch)}"] * (system.stretch != 1)]
    return block_text(name, [*remarks, *notes], [f"Angle {count}", f"Axiom {axiom}", *lines])


def _wrapped(word: str) -> list[str]:
    parts = [""]
    for token in tokens(word):
        if len(parts[-1]) + len(token) > _LONGEST_WORD:
            parts.append("")
        parts[-1] += token
    return parts


def _draws(text: str, wanted: np.ndarray) -> bool:
    try:
        strokes = l_reading.parse(next(blocks(text))).screen_strokes()
    except ValueError:
        return False
    return strokes.shape == wanted.shape and np.allclose(strokes, wanted, 0, 1e-5 * abs(wanted).max(initial=1))
