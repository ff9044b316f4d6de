"""Reads the entries of `.l` files."""

import dataclasses
import re

from ifs_jax.errors import InputError
from ifs_jax.families.lsystem.depth import legible_iterations
from ifs_jax.families.lsystem.fractint_turtle import RESERVED, about_units, in_capitals, tokens
from ifs_jax.families.lsystem.system import PIXEL_LINE_WIDTH, LSystem
from ifs_jax.formats.fractint_blocks import Block
from ifs_jax.signs import ARROW, plain_signs

TURN_COUNTS = range(3, 51)

_SETTING = re.compile(r"(ANGLE|AXIOM)(?:[\s=]+(.*))?")
# After an arrow that is none, as in `F ->2F`, comes the number of a change of pen.
_RULE = re.compile(rf"(\S)(?:(?:\s*(?:{ARROW})(?!\d)\s*|[\s=]+)(.*))?")
# What a file has no place for, we note in comments.
_NOTE = re.compile(r"(order|stretch)[ =]+(\d{1,4}(?:\.\d+)?)", re.IGNORECASE)


def parse(block: Block) -> LSystem:
    settings: dict[str, str] = {}
    rules: dict[str, list[str]] = {}
    for number, text in block.items:
        if "\N{REPLACEMENT CHARACTER}" in (text := in_capitals(plain_signs(text))):
            raise InputError(f"line {number} holds a character that is not UTF-8, perhaps a long dash")
        if not (item := _SETTING.fullmatch(text) or _RULE.fullmatch(text)):
            raise InputError(f"line {number} is not an angle, an axiom or a rule for one symbol")
        key, value = item[1], item[2] or ""
        if len(value.split()) > 1:
            raise InputError(f"line {number} has more text after a space")
        if key in RESERVED:
            raise InputError(f"line {number} has a rule for {key}, which is a command")
        if len(key) == 1:
            rules.setdefault(key, []).append(value)
        else:
            settings[key] = value
    if missing := [key.title() for key in ("ANGLE", "AXIOM") if not settings.get(key)]:
        raise InputError(f"has no {missing[0]}")
    if not re.fullmatch(r"[0-9]{1,9}(\.0*)?", settings["ANGLE"]) or float(settings["ANGLE"]) not in TURN_COUNTS:
        raise InputError("Angle is the number of turns in a circle, and must be a whole number from 3 to 50")
    notes = {note[1].lower(): float(note[2]) for note in map(_NOTE.fullmatch, block.comments) if note}
    system = LSystem(
        settings["AXIOM"],
        {letter: "".join(parts) for letter, parts in rules.items()},
        360 / float(settings["ANGLE"]),
        int(notes.get("order", 0)),
        name=block.name,
        stretch=notes.get("stretch", 1),
        line_width=PIXEL_LINE_WIDTH,
        dialect="fractint",
    )
    system = in_plain_terms(system)
    return system if "order" in notes else dataclasses.replace(system, iterations=legible_iterations(system))


def in_plain_terms(system: LSystem) -> LSystem:
    """For the paper's turtle, if that draws the same."""
    if system.dialect is None:
        return system
    balanced = system.rewritten(lambda word: "".join(tokens(word)))
    used = set(balanced.words)
    if used & set("DM@\\/C<>") or {"!", "["} <= used or ("|" in used and about_units(system.angle) is not None):
        return system
    return dataclasses.replace(balanced, draw="F", move="G" * ("G" in used), dialect=None)
