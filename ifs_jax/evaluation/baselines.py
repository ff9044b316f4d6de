"""Answers that take no learning, to show what each metric gives away."""

import collections
import itertools
import statistics
from collections.abc import Iterable

import numpy as np
from jaxtyping import Float, UInt8
from PIL import Image

from ifs_jax.evaluation.scores import Guesses
from ifs_jax.evaluation.split import Split, labelled_system
from ifs_jax.families.affine.system import Affine
from ifs_jax.families.escape_time.system import Julia
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.models.heads import julia_from_parameters, parameters_of
from ifs_jax.systems import System

Pictures = UInt8[np.ndarray, "batch height width 3"]
NEAREST = "Nearest training picture"
_COMPARED_SIZE = 128
# The training pictures are read once for so many batches, so that a larger test set takes no more memory.
_BATCHES_AT_ONCE = 64
# In the default framing, it covers every attractor.
_SQUARE = Affine(tuple((0.5, 0, 0, 0.5, x, y, 0.25) for x in (0, 1) for y in (0, 1)))


def trivial_guesses(training: Split, batches: Iterable[Pictures]) -> dict[str, Guesses]:
    """Each baseline's answers for the pictures, by its name."""
    nearest, (label, blind) = nearest_pictures(training, batches), blind_guess(training)
    return {
        "Black picture": Guesses([None] * len(nearest)),
        label: Guesses([blind] * len(nearest)),
        NEAREST: Guesses(nearest),
    }


def blind_guess(training: Split) -> tuple[str, System]:
    """An answer that does not look at the picture, and its name. The mean of affine maps would draw a single point."""
    if training.family == "affine":
        return "Filled square", _SQUARE
    return "Mean parameters", mean_system(training.dataset.systems[training.family]["train"])


def mean_system(systems: Iterable[System]) -> System:
    """Rules have no mean, so for L-systems it is the commonest grammar at its mean angle and iteration count."""
    julias, by_rules = [], collections.defaultdict(list)
    for system in systems:
        if isinstance(system, Julia):
            julias.append(parameters_of(system))
        elif isinstance(system, LSystem):
            by_rules[system.rules].append(system)
    if julias:
        return julia_from_parameters(np.mean(julias, 0))
    commonest: list[LSystem] = max(by_rules.values(), key=len)
    angle = round(statistics.mean(system.angle for system in commonest))
    iterations = round(statistics.mean(system.iterations for system in commonest))
    return LSystem(commonest[0].axiom, commonest[0].rules, angle, iterations)


def nearest_pictures(training: Split, batches: Iterable[Pictures]) -> list[System]:
    """The system of the training picture whose grey pixels have the highest cosine with each picture's."""
    pixels, found = map(unit_pixels, batches), list[System]()
    while some := list(itertools.islice(pixels, _BATCHES_AT_ONCE)):
        found += _nearest(training, np.concatenate(some))
    return found


def _nearest(training: Split, wanted: Float[np.ndarray, "picture pixel"]) -> list[System]:
    best = np.full(len(wanted), -np.inf)
    found: dict[int, System] = {}
    for batch in training.batches():
        cosines = wanted @ unit_pixels(batch["image"]).T
        for row in np.flatnonzero(cosines.max(1) > best).tolist():
            found[row] = labelled_system(batch, cosines[row].argmax())
        best = np.maximum(best, cosines.max(1))
    return [found[row] for row in range(len(wanted))]


def unit_pixels(pictures: Pictures) -> Float[np.ndarray, "batch pixel"]:
    size = min(pictures.shape[1], _COMPARED_SIZE)
    grey = np.array([Image.fromarray(picture).convert("F").resize((size, size)) for picture in pictures])
    flat = grey.reshape(len(grey), -1)
    return flat / (np.linalg.norm(flat, axis=1, keepdims=True) + 1e-9)
