"""What is measured on the validation split after an epoch."""

import functools

import jax
import numpy as np
from jaxtyping import Array, Float, Int, UInt8
from ml_collections import ConfigDict

from ifs_jax.data.pipeline import Dataset
from ifs_jax.evaluation.evaluate import Evaluation, evaluate_julia, evaluate_lsystem
from ifs_jax.models.autoencoder import AutoEncoder, Pixels, Variables
from ifs_jax.models.network import Network
from ifs_jax.models.spec import ModelSpec
from ifs_jax.training.losses import Scalar, julia_loss, sequence_loss

_RECONSTRUCTIONS_PER_SOURCE = 2


def evaluate_split(network: Network, dataset: Dataset, split: str, config: ConfigDict) -> dict[str, Evaluation]:
    limit = config.eval.test_pictures if split == "test" else config.eval.validation_pictures
    julias, lsystems = (dataset.examples(name, split, config.train.batch_size, limit) for name in ("julia", "lsystem"))
    return {
        "julia": evaluate_julia(network, julias),
        "lsystem": evaluate_lsystem(network, lsystems, config.eval.beam_width),
    }


def validation_losses(network: Network, dataset: Dataset, config: ConfigDict) -> dict[str, float]:
    """L1 and L2."""
    batches = functools.partial(
        dataset.examples, split="validation", batch_size=config.train.batch_size, limit=config.eval.validation_pictures
    )
    sequences = [
        (float(_sequence_loss(network.spec, network.variables, batch["image"], batch["tokens"])), len(batch["image"]))
        for batch in batches("lsystem")
    ]
    julias = [
        (float(julia_loss(network.read(batch["image"])[0], batch["parameters"])), len(batch["image"]))
        for batch in batches("julia")
    ]
    sequence, julia = (float(np.average(rows[:, 0], weights=rows[:, 1])) for rows in map(np.array, (sequences, julias)))
    return {"sequence": sequence, "julia": julia}


def reconstruction_sheet(network: Network, dataset: Dataset) -> UInt8[np.ndarray, "height width 3"]:
    """Pictures of each source above what g3 makes of them."""
    splits = {"julia": "validation", "lsystem": "validation", "unlabelled": "train"}
    batches = [next(dataset.examples(name, split, _RECONSTRUCTIONS_PER_SOURCE)) for name, split in splits.items()]
    pictures = np.concatenate([batch["image"] for batch in batches])
    reconstructions = np.asarray(_reconstruct(network.spec, network.variables, pictures)).astype(np.uint8)
    return np.vstack([np.hstack(list(pictures)), np.hstack(list(reconstructions))])


@functools.partial(jax.jit, static_argnums=0)
def _sequence_loss(
    spec: ModelSpec, variables: Variables, pictures: Pixels, tokens: Int[Array, "batch token"]
) -> Scalar:
    logits, _ = AutoEncoder(spec).apply(variables, method=lambda model: model.g1(model.encode(pictures), tokens, False))
    return sequence_loss(logits, tokens)


@functools.partial(jax.jit, static_argnums=0)
def _reconstruct(spec: ModelSpec, variables: Variables, pictures: Pixels) -> Float[Array, "batch height width 3"]:
    model = AutoEncoder(spec).bind(variables)
    reconstructions = model.g3(model.encode(pictures).mean((1, 2)), False)
    return jax.image.resize((reconstructions + 1) * 127.5, pictures.shape, "nearest")
