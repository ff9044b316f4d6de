"""Runs the network alone over a split: free decoding, no search."""

import dataclasses
from collections.abc import Iterable

import numpy as np
from jaxtyping import UInt8

from ifs_jax.data.drawing import draw_example
from ifs_jax.evaluation.metrics import Picture, caption_metrics, ssim
from ifs_jax.formats.captions import to_caption
from ifs_jax.models.heads import JULIA_PARAMETERS
from ifs_jax.models.network import Network, julia_from_parameters
from ifs_jax.parallel import thread_map
from ifs_jax.systems import System

Examples = Iterable[dict[str, np.ndarray]]
_PAIRS_SHOWN = 6


@dataclasses.dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, float]
    # A few inputs, each with its redrawing on its right.
    pairs: UInt8[np.ndarray, "height width 3"]


def evaluate_julia(network: Network, batches: Examples) -> Evaluation:
    errors, recognised, redrawings = [], [], _Redrawings()
    for batch in batches:
        parameters, families = network.read(batch["image"])
        errors.append(abs(parameters - batch["parameters"]))
        recognised.append(families.argmax(1) == 0)
        redrawings.add(batch["image"], [julia_from_parameters(row) for row in parameters])
    means = np.concatenate(errors).mean(0).tolist()
    metrics = {f"mae_{name}": mean for name, mean in zip(JULIA_PARAMETERS, means, strict=True)}
    return redrawings.beside(metrics | {"family_accuracy": float(np.concatenate(recognised).mean())})


def evaluate_lsystem(network: Network, batches: Examples, beam_width: int) -> Evaluation:
    predicted, true, recognised, redrawings = [], [], [], _Redrawings()
    for batch in batches:
        systems = [beam[0] for beam in network.lsystems(batch["image"], beam_width)]
        predicted += [to_caption(system) for system in systems]
        true += [caption.decode() for caption in batch["caption"]]
        recognised.append(network.read(batch["image"])[1].argmax(1) == 1)
        redrawings.add(batch["image"], systems)
    rules = [[caption.partition("grammar")[2] for caption in captions] for captions in (predicted, true)]
    shares = {
        "exact_rules": float(np.mean(np.array(rules[0]) == np.array(rules[1]))),
        "exact_caption": float(np.mean(np.array(predicted) == np.array(true))),
        "family_accuracy": float(np.concatenate(recognised).mean()),
    }
    return redrawings.beside(caption_metrics(predicted, true) | shares)


class _Redrawings:
    def __init__(self) -> None:
        self._scores: list[float] = []
        self._pairs: list[Picture] = []

    def add(self, pictures: UInt8[np.ndarray, "batch height width 3"], systems: Iterable[System]) -> None:
        def compare(case: tuple[Picture, System]) -> tuple[float, Picture]:
            picture, system = case
            redrawing = np.asarray(draw_example(system, len(picture)))
            return ssim(picture, redrawing), np.hstack([picture, redrawing])

        for score, pair in thread_map(compare, zip(pictures, systems, strict=True)):
            self._scores.append(score)
            if len(self._pairs) < _PAIRS_SHOWN:
                self._pairs.append(pair)

    def beside(self, metrics: dict[str, float]) -> Evaluation:
        return Evaluation(metrics | {"ssim": float(np.mean(self._scores))}, np.vstack(self._pairs))
