"""The rows that every results table has: baselines, the network alone, and the network with refinement."""

import functools
from typing import NamedTuple

from ml_collections import ConfigDict

from ifs_jax.data.pipeline import Dataset
from ifs_jax.evaluation.baselines import trivial_guesses
from ifs_jax.evaluation.network_alone import read_split
from ifs_jax.evaluation.perceptual import Lpips
from ifs_jax.evaluation.refinement import refined_guesses
from ifs_jax.evaluation.scores import Answers, Guesses, Scores, drawing, label_scores, picture_scores
from ifs_jax.evaluation.split import Split
from ifs_jax.models.network import Network
from ifs_jax.systems import System

EXAMPLES_KEPT = 4
ALONE, REFINED = "Network alone", "Network with refinement"


class Result(NamedTuple):
    scores: Scores
    # The answers for the first few pictures, for figures.
    examples: Answers


class Judge:
    """Scores methods on one family's test pictures, as `config.eval` asks."""

    def __init__(self, dataset: Dataset, family: str, settings: ConfigDict, lpips: Lpips | None) -> None:
        self._split = Split(dataset, family, "test", settings.test_pictures)
        self._settings, self._lpips = settings, lpips

    @functools.cached_property
    def truths(self) -> list[System]:
        return self._split.systems()

    def baselines(self) -> dict[str, Result]:
        guesses = trivial_guesses(self._split.training(), (batch["image"] for batch in self._split.batches()))
        if self._split.family == "affine":
            guesses["True system, sampled again"] = Guesses(self.truths)
        return {name: self._result(each) for name, each in guesses.items()}

    def alone(self, network: Network) -> Result:
        guesses, scores = read_split(network, self._split, self._settings.beam_width)
        result = self._result(guesses)
        return result._replace(scores=result.scores | scores)

    def refined(self, network: Network, trained_on: Dataset | None = None) -> Result:
        """`trained_on` is the network's own data set, if the test pictures are from another."""
        return self.searched(network, trained_on, "normal", self._settings.refined_pictures)

    def searched(self, network: Network, trained_on: Dataset | None, effort: str, count: int) -> Result:
        training = Split(trained_on or self._split.dataset, self._split.family, "train")
        pictures = [drawing(truth) for truth in self.truths[:count]]
        return self._result(refined_guesses(network, training, pictures, effort))

    def _result(self, guesses: Guesses) -> Result:
        truths = self.truths[: len(guesses.systems)]
        scores = label_scores(truths, guesses) | picture_scores(truths, guesses.systems, self._lpips)
        return Result({"pictures": len(truths)} | scores, guesses.systems[:EXAMPLES_KEPT])
