"""Scores answers against the systems that drew the pictures."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from PIL import Image

from ifs_jax.data.drawing import PAPER_SIZE, draw_example
from ifs_jax.evaluation.metrics import Picture, caption_metrics, chamfer_distance, redraws, ssim
from ifs_jax.evaluation.perceptual import Lpips
from ifs_jax.families.affine.attractor import chaos_game
from ifs_jax.families.affine.system import Affine
from ifs_jax.families.escape_time.system import C_TOLERANCE, Julia
from ifs_jax.families.lsystem.captions import to_caption
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.models.heads import JULIA_PARAMETERS, parameters_of
from ifs_jax.parallel import thread_map
from ifs_jax.systems import System

Scores = dict[str, float]
# None stands for no answer, which is drawn as a black picture.
Answers = Sequence[System | None]
_CHAMFER_POINTS = 2048


class Guesses(NamedTuple):
    systems: Answers
    # The Julia parameters before N is rounded, where the method has them.
    parameters: Float[np.ndarray, "picture 4"] | None = None


def drawing(system: System | None) -> Picture:
    """At the paper's size whatever the model's, so that all tables measure the same thing."""
    return np.asarray(draw_example(system, PAPER_SIZE) if system else Image.new("RGB", (PAPER_SIZE, PAPER_SIZE)))


def label_scores(truths: Sequence[System], guesses: Guesses) -> Scores:
    """Nothing, unless every picture has an answer of its own family."""
    pairs = list(zip(truths, guesses.systems, strict=True))
    julias = [(true, guess) for true, guess in pairs if isinstance(true, Julia) and isinstance(guess, Julia)]
    lsystems = [(true, guess) for true, guess in pairs if isinstance(true, LSystem) and isinstance(guess, LSystem)]
    affines = [(true, guess) for true, guess in pairs if isinstance(true, Affine) and isinstance(guess, Affine)]
    if len(affines) == len(pairs):
        return _means([_affine_scores(*pair) for pair in affines])
    if len(julias) == len(pairs):
        return _julia_scores(julias, guesses.parameters)
    return _lsystem_scores(lsystems) if len(lsystems) == len(pairs) else {}


def picture_scores(pictures: Sequence[System | Picture], answers: Answers, lpips: Lpips | None = None) -> Scores:
    def compare(index: int) -> Scores:
        picture = pictures[index]
        true, redrawn = picture if isinstance(picture, np.ndarray) else drawing(picture), drawing(answers[index])
        scores = {"ssim": ssim(true, redrawn), "redraws": redraws(true, redrawn)}
        return scores | {"lpips": lpips(true, redrawn)} if lpips and index < (lpips.limit or np.inf) else scores

    return _means(list(thread_map(compare, range(len(pictures)))))


def _julia_scores(pairs: list[tuple[Julia, Julia]], parameters: Float[np.ndarray, "picture 4"] | None) -> Scores:
    true, guessed = (np.array([parameters_of(system) for system in side]) for side in zip(*pairs, strict=True))
    errors = abs((guessed if parameters is None else parameters) - true).mean(0).tolist()
    exact = [
        {"exact_c": abs(a.c - b.c) <= C_TOLERANCE, "exact_iterations": a.iterations == b.iterations} for a, b in pairs
    ]
    return {f"mae_{name}": error for name, error in zip(JULIA_PARAMETERS, errors, strict=True)} | _means(exact)


def _lsystem_scores(pairs: list[tuple[LSystem, LSystem]]) -> Scores:
    def exact(true: LSystem, guess: LSystem) -> dict[str, bool]:
        parts = {
            "exact_rules": _grammar(true) == _grammar(guess),
            "exact_angle": true.angle == guess.angle,
            "exact_iterations": true.iterations == guess.iterations,
        }
        return parts | {"exact_caption": all(parts.values())}

    true, guessed = ([to_caption(system) for system in side] for side in zip(*pairs, strict=True))
    return caption_metrics(guessed, true) | _means([exact(*pair) for pair in pairs])


def _grammar(system: LSystem) -> tuple:
    """The same rules draw another figure if other letters draw or move."""
    used = set(system.words)
    return system.axiom, system.rules, used & set(system.draw), used & set(system.move), system.dialect


def _affine_scores(true: Affine, guess: Affine) -> Scores:
    # The two games take different draws, so even the true system is at some distance.
    rng = np.random.default_rng(0)
    points = (chaos_game(system.framed_maps(), _CHAMFER_POINTS, rng)[0] for system in (true, guess))
    return {"chamfer": chamfer_distance(*points), "exact_count": len(true.maps) == len(guess.maps)}


def _means(rows: Sequence[Mapping[str, float]]) -> Scores:
    return {name: float(np.mean([row[name] for row in rows if name in row])) for name in rows[0]}
