"""One random small change to a system of each family, and a label that says what it was."""

import dataclasses
from typing import NamedTuple

import numpy as np

from ifs_jax.reports.text import complex_text
from ifs_jax.systems import Affine, Julia, LSystem, Mandelbrot, System
from ifs_jax.systems.turtle import MAX_SYMBOLS, mirrored
from ifs_jax.variations.framing import detailed_place, whole
from ifs_jax.variations.parameters import bent, reach_of_angle, reach_of_c, slack

Rng = np.random.Generator


class Variation(NamedTuple):
    system: System
    label: str


def changed(system: System, amount: float, rng: Rng) -> Variation:
    """Raises a ValueError if the change leaves no system."""
    if isinstance(system, Julia):
        c = system.c + amount * reach_of_c(system) * rng.uniform(0.3, 1.5) * np.exp(2j * np.pi * rng.random())
        digits = 3 + max(round(-np.log10(amount * reach_of_c(system))) - 1, 0)
        c = complex(round(c.real, digits), round(c.imag, digits))
        return Variation(
            dataclasses.replace(system, c=c, c_error=None, iterations_at_least=None), f"c = {complex_text(c, digits)}"
        )
    if isinstance(system, Mandelbrot):
        factor = 2 ** (min(amount, 4) * rng.uniform(1, 3))
        view = system.zoomed(factor, detailed_place(system, factor, rng))
        return Variation(view, f"{complex_text(view.middle, 2 + len(f'{view.zoom:.0f}'))}\nzoom {view.zoom:.3g}")
    system = dataclasses.replace(system, name="", source="")
    return _other_maps(system, amount, rng) if isinstance(system, Affine) else _other_grammar(system, amount, rng)


def _other_maps(system: Affine, amount: float, rng: Rng) -> Variation:
    labels = []
    for index in sorted(rng.permutation(len(system.maps))[: rng.integers(1, 3)].tolist()):
        size = amount * slack(system, index) * rng.uniform(0.4, 1) * rng.choice([-1, 1])
        if rng.random() < 0.6:
            system = bent(system, index, turn=round(40 * size, 1))
            labels.append(f"map {index + 1} turned {round(40 * size, 1):+g}\N{DEGREE SIGN}")
        else:
            system = bent(system, index, scale=round(2 ** (size / 1.5), 3))
            labels.append(f"map {index + 1} scaled by {2 ** (size / 1.5):.3f}")
    return Variation(whole(system), "\n".join(labels))


def _other_grammar(system: LSystem, amount: float, rng: Rng) -> Variation:
    letters = [letter for letter, body in system.rules.items() if len(body) > 1]
    if not letters or rng.random() < 0.5 / max(amount, amount**0.5):
        step = amount * reach_of_angle(system) * rng.uniform(0.2, 1) * rng.choice([-1, 1])
        angle = round(system.angle + step, 1 if abs(step) > 1 else 3)
        return Variation(whole(dataclasses.replace(system, angle=angle)), f"angle {angle:g}\N{DEGREE SIGN}")
    letter = letters[rng.integers(len(letters))]
    parts = system.turtle.split(system.rules[letter])
    for _ in range(max(round(amount), 1)):
        parts = _edited(parts, rng)
    other = dataclasses.replace(system, rules={**system.rules, letter: "".join(parts)})
    # About as many strokes as before.
    wanted = max(system.turtle.sizes(system.iterations)[-1, 0], 1)
    strokes, symbols, _ = other.turtle.sizes(system.iterations).T
    count = int(np.flatnonzero(((strokes <= 3 * wanted) & (symbols < MAX_SYMBOLS / 10)) | (strokes == strokes[0]))[-1])
    return Variation(whole(dataclasses.replace(other, iterations=count)), f"{letter} -> {other.rules[letter]}")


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
