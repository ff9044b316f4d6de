"""A strict, slow reading of one `.l` entry by Fractint's rules. It shares nothing with the package's."""

import cmath
import math
import re

import numpy as np
from jaxtyping import Complex


def strokes_of(text: str, order: int) -> Complex[np.ndarray, "stroke 2"]:
    """With the imaginary axis up. Raises a ValueError for whatever Fractint would refuse."""
    header, *lines, closing = text.lower().splitlines()
    if not re.fullmatch(r"\S{1,18} \{", header) or closing != "}" or max(map(len, lines)) >= 160 or not text.isascii():
        raise ValueError("not an entry")
    strings: dict[str, str] = {}
    for line in filter(None, (line.split(";")[0].strip() for line in lines)):
        key, value = re.split("[ =]", line)
        if key not in ("angle", "axiom") and (len(key) > 1 or key in "+-<>[]|!@/\\c"):
            raise ValueError(line)
        strings[key] = strings.get(key, "") + value
    count, axiom = int(strings.pop("angle")), strings.pop("axiom")
    if not 3 <= count <= 50 or len(strings) > 25:
        raise ValueError("past Fractint's limits")
    strokes: list[tuple[complex, complex]] = []

    def follow(commands: list[str], depth: int, state: dict) -> None:
        while commands and (command := commands.pop(0)) != "]":
            if depth and command in strings:
                follow(_commands(strings[command]), depth - 1, state)
            elif command == "[":
                follow(commands, depth, dict(state))
            else:
                _obey(command, state, 360 / count, count // 2, strokes)

    follow(_commands(axiom), order, {"place": 0j, "first": 0.0, "second": 0.0, "step": 1.0, "sign": 1})
    return np.array(strokes, complex).reshape(-1, 2)


def _commands(word: str) -> list[str]:
    return re.findall(r"[@/\\c<>][iq]{0,2}[\d.]*|.", word)


def _obey(command: str, state: dict, unit: float, half: int, strokes: list[tuple[complex, complex]]) -> None:
    number = float(command.lstrip("@/\\iq") or 0) if command[0] in "@/\\" else 0
    if command in "fgdm":
        start = state["place"]
        state["place"] += cmath.rect(state["step"], math.radians(state["first" if command in "fg" else "second"]))
        strokes += [(start, state["place"])] * (command in "fd")
    elif command in "+-":
        state["first"] += state["sign"] * (unit if command == "+" else -unit)
    elif command == "|":
        state["first"] -= half * unit
    elif command == "!":
        state["sign"] *= -1
    elif command[0] in "/\\":
        state["second"] += state["sign"] * (number if command[0] == "\\" else -number)
    elif command[0] == "@":
        state["step"] *= number ** ((0.5 if "q" in command else 1) * (-1 if "i" in command else 1))
