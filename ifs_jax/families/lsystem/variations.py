"""Small changes to an L-system that are plain to see."""

import dataclasses

import numpy as np

from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.families.lsystem.turtle import MAX_SYMBOLS, mirrored

Rng = np.random.Generator


def other_grammar(system: LSystem, amount: float, rng: Rng) -> tuple[LSystem, str]:
    """The system with another angle or one rule edited, and a label that says which."""
    letters = [letter for letter, body in system.rules.items() if len(body) > 1]
    if not letters or rng.random() < 0.5 / max(amount, amount**0.5):
        step = amount * reach_of_angle(system) * rng.uniform(0.2, 1) * rng.choice([-1, 1])
        angle = round(system.angle + step, 1 if abs(step) > 1 else 3)
        return dataclasses.replace(system, angle=angle), f"angle {angle:g}\N{DEGREE SIGN}"
    letter = letters[rng.integers(len(letters))]
    parts = system.turtle.split(system.rules[letter])
    for _ in range(max(round(amount), 1)):
        parts = _edited(parts, rng)
    other = dataclasses.replace(system, rules={**system.rules, letter: "".join(parts)})
    # About as many strokes as before.
    wanted = max(system.turtle.sizes(system.iterations)[-1, 0], 1)
    strokes, symbols, _ = other.turtle.sizes(system.iterations).T
    count = int(np.flatnonzero(((strokes <= 3 * wanted) & (symbols < MAX_SYMBOLS / 10)) | (strokes == strokes[0]))[-1])
    return dataclasses.replace(other, iterations=count), f"{letter} -> {other.rules[letter]}"


def _edited(parts: list[str], rng: Rng) -> list[str]:
    """Brackets stay matched, and the turns mostly keep their sum, without which a figure curls up."""
    places = [place for place, part in enumerate(parts) if part.isalpha()]
    if not places:
        return parts
    place, sign = places[rng.integers(len(places))], "+-"[rng.integers(2)]
    before, letter, after = parts[:place], parts[place], parts[place + 1 :]
    replacements = [
        [letter, letter],
        [],
        [sign, letter, mirrored(sign)],
        [letter, "[", sign, letter, "]"],
        [sign, letter, mirrored(sign), mirrored(sign), letter, sign],
    ]
    return before + replacements[rng.integers(len(replacements))] + after


def reach_of_angle(system: LSystem) -> float:
    """In degrees. Where turns add up instead of cancelling, a little goes a long way."""
    strokes = system.strokes()
    if len(strokes) < 2:
        return 10.0
    nudged = system.turtle.strokes(system.angle + 1e-3, system.iterations)
    swing = np.angle(np.diff(nudged) / np.diff(strokes), deg=True).std() / 1e-3
    return float(np.clip(35 / (swing + 1e-9), 0.05, 15))
