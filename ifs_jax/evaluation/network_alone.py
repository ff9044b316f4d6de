"""The network's own answers: free decoding, no search."""

from typing import NamedTuple

import numpy as np

from ifs_jax.evaluation.scores import Guesses
from ifs_jax.evaluation.split import Split
from ifs_jax.models.heads import julia_from_parameters
from ifs_jax.models.network import Network


class Reading(NamedTuple):
    guesses: Guesses
    # The family accuracy, if the network has to tell families apart.
    scores: dict[str, float]


def read_split(network: Network, split: Split, beam_width: int) -> Reading:
    parameters, lsystems, recognised = [], [], []
    for batch in split.batches():
        features = network.features(batch["image"])
        recognised += [families[0] == split.family for families in network.families(features)]
        if split.family == "julia":
            parameters += list(network.julia_parameters(features))
        else:
            lsystems += [beam[0] for beam in network.lsystems(features, beam_width)]
    julias = [julia_from_parameters(row) for row in parameters]
    guesses = Guesses(julias, np.array(parameters)) if julias else Guesses(lsystems)
    return Reading(guesses, {"family_accuracy": float(np.mean(recognised))} if len(network.spec.families) > 1 else {})
