"""The network's own answers: free decoding, no search."""

from typing import NamedTuple

import numpy as np

from ifs_jax.evaluation.scores import Guesses
from ifs_jax.evaluation.split import Split
from ifs_jax.models.heads import julia_from_parameters
from ifs_jax.models.network import Network
from ifs_jax.models.spec import PAPER_FAMILIES
from ifs_jax.systems import System


class SplitAnswers(NamedTuple):
    guesses: Guesses
    # The family accuracy, if the network has to tell families apart.
    scores: dict[str, float]


def read_split(network: Network, split: Split, beam_width: int) -> SplitAnswers:
    parameters, recognised = [], []
    systems: list[System] = []
    for batch in split.batches():
        features = network.features(batch["image"])
        recognised += [families[0] == split.family for families in network.families(features)]
        if split.family == "julia":
            parameters += list(network.julia_parameters(features))
        elif split.family == "lsystem":
            systems += [beam[0] for beam in network.lsystems(features, beam_width)]
        else:
            systems += [likeliest for likeliest, *_ in network.affines(features)]
    julias = [julia_from_parameters(row) for row in parameters]
    guesses = Guesses(julias, np.array(parameters)) if julias else Guesses(systems)
    has_choice = network.spec.paper_families == PAPER_FAMILIES and split.family in PAPER_FAMILIES
    return SplitAnswers(guesses, {"family_accuracy": float(np.mean(recognised))} if has_choice else {})
