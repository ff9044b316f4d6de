"""Searches random grammars for the 59 of the default data set, and prints them as JSON.

python tools/find_grammars.py > ifs_jax/families/lsystem/grammars.json
"""

import json

import cv2
import numpy as np
from jaxtyping import Float

from ifs_jax.families.lsystem.grammar import ANGLES, ITERATION_OFFSETS, Grammar, paper_system

WANTED = 59
POOL = 900
SEED = 2027
FEWEST_STROKES, MOST_STROKES = 120, 40_000
LONGEST_GRAMMAR = 26
PROBE_ANGLES = ANGLES[1::3]


def random_word(rng: np.random.Generator, letters: str, required: str) -> str:
    parts = [*required, *rng.choice([*"FFF++--!|", *letters], rng.integers(2, 6))]
    rng.shuffle(parts)
    for _ in range(rng.choice([0, 1, 1, 2])):
        first, last = sorted(rng.choice(len(parts) + 1, 2, replace=False))
        parts[first:last] = ["[" + "".join(parts[first:last]) + "]"]
    return "".join(parts)


def random_rules(rng: np.random.Generator) -> dict[str, str]:
    """Each letter calls itself and the next, which gives the slow growth that eight more iterations need."""
    letters = "ABC"[: rng.choice([2, 2, 3])]
    rules = {letter: random_word(rng, letters[i:], letters[i : i + 2]) for i, letter in enumerate(letters)}
    starts = ["A", "[A]+S", "[A]-FS", "[+A][-A]FS", "[A]|A", "[A]!A", "[A]++[A]++A", random_word(rng, letters, "A")]
    return {"S": str(rng.choice(starts))} | rules


def is_tidy(rules: dict[str, str]) -> bool:
    text = " ".join(rules.values()) + " "
    idle = ("+-", "-+", "!!", "||", "+]", "-]", "|]", "[!]", "]]", "[[")
    return len(text) <= LONGEST_GRAMMAR + len(rules) and not any(piece in text for piece in idle)


def first_iteration(rules: dict[str, str]) -> int | None:
    """An iteration count that gives rich drawings and stays affordable, if there is one."""
    strokes, symbols, _ = paper_system(rules, 0, 0).turtle.sizes(48).T
    affordable = (strokes <= MOST_STROKES) & (symbols <= 10 * MOST_STROKES)
    span = ITERATION_OFFSETS[-1]
    usable = [n for n in range(2, 40) if strokes[n] >= FEWEST_STROKES and affordable[n + span]]
    return next((n for n in usable if strokes[n] >= 1500), usable[-1]) if usable else None


def is_good(ink: Float[np.ndarray, "256 256"]) -> bool:
    """Spread over the frame, with a box-counting dimension between a curve's and a solid's."""
    inked = ink > 0.04
    boxes = [int(inked.reshape(256 // side, side, -1, side).any((1, 3)).sum()) for side in (4, 16)]
    dimension = np.log(boxes[0] / max(boxes[1], 1) + 1e-9) / np.log(4)
    is_spread = min(inked.any(0).sum(), inked.any(1).sum()) > 90
    return bool(is_spread and 1.25 < dimension < 1.75 and (ink > 0.9).mean() < 0.01)


def thumbnail(ink: Float[np.ndarray, "256 256"]) -> Float[np.ndarray, " cell"]:
    small = cv2.resize(ink, (32, 32), interpolation=cv2.INTER_AREA).ravel()
    small = small - float(small.mean())
    return small / (np.linalg.norm(small) + 1e-9)


def assess(grammar: Grammar) -> tuple[float, Float[np.ndarray, "angle cell"]]:
    """The share of angles at which the drawing is good and still grows, with a bonus for symmetry; and thumbnails."""
    merits, thumbnails = [], []
    for angle in PROBE_ANGLES:
        young, old = (grammar.at(angle, count).coverage(256, 256) for count in grammar.iteration_counts[1:3])
        grows = np.corrcoef(young.ravel(), old.ravel())[0, 1] < 0.95
        symmetry = max(thumbnail(old) @ thumbnail(np.flip(old, axes)) for axes in (0, 1, (0, 1)))
        merits.append((grows and is_good(old)) * (1 + 0.3 * symmetry))
        thumbnails.append(thumbnail(old))
    return float(np.mean(merits)), np.array(thumbnails)


def main() -> None:
    rng = np.random.default_rng(SEED)
    pool: list[tuple[float, np.ndarray, dict[str, str], int]] = []
    while len(pool) < POOL:
        rules = random_rules(rng)
        if is_tidy(rules) and (iteration := first_iteration(rules)):
            pool.append((*assess(Grammar.from_paper_rules(rules, iteration)), rules, iteration))
    kept: list[np.ndarray] = []
    lines: list[str] = []
    for _, thumbnails, rules, iteration in sorted(pool, key=lambda entry: -entry[0]):
        if len(kept) < WANTED and all((thumbnails @ other.T).max(1).mean() < 0.7 for other in kept):
            kept.append(thumbnails)
            lines.append(json.dumps({"title": f"grammar-{len(kept):02}", **rules, "iteration": iteration}))
    print("[\n" + ",\n".join(lines) + "\n]")


if __name__ == "__main__":
    main()
