"""What is measured on the validation split after an epoch."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator

import jax
import numpy as np
from jaxtyping import Array, Float, Int, UInt8
from ml_collections import ConfigDict

from ifs_jax.data.grammar_stream import with_random_grammars
from ifs_jax.data.pipeline import Dataset
from ifs_jax.evaluation.network_alone import read_split
from ifs_jax.evaluation.scores import drawing, label_scores, picture_scores
from ifs_jax.evaluation.split import Examples, Split
from ifs_jax.families.escape_time.system import Julia
from ifs_jax.models.autoencoder import AutoEncoder, Variables
from ifs_jax.models.encoders.layers import Features
from ifs_jax.models.heads import parameters_of
from ifs_jax.models.network import Network
from ifs_jax.models.spec import ModelSpec
from ifs_jax.training.board import Board
from ifs_jax.training.losses import Scalar, julia_loss, sequence_loss, view_loss
from ifs_jax.training.phases import LONE_SOURCES
from ifs_jax.training.set_loss import affine_loss
from ifs_jax.training.step import loss_weights

_PAIRS_SHOWN, _RECONSTRUCTIONS_PER_SOURCE = 6, 2


def validate(network: Network, dataset: Dataset, config: ConfigDict, alone: str, board: Board, step: int) -> float:
    """Logs the validation results, and returns the error by which the phase's best checkpoint is picked.

    While a head trains `alone`, nothing else can change, so only its family is measured and the error is its own.
    """
    sources = (LONE_SOURCES[alone],) if alone else dataset.sources
    losses, errors = {}, {}
    for family in (family for family in dataset.families if family in sources):
        split = Split(dataset, family, "validation", config.eval.validation_pictures)
        truths, (guesses, scores) = split.systems(), read_split(network, split, config.eval.beam_width)
        scores = scores | label_scores(truths, guesses) | picture_scores(truths, guesses.systems)
        board.scalars(f"validation_{family}", scores, step)
        pairs = zip(truths[:_PAIRS_SHOWN], guesses.systems, strict=False)
        board.picture(f"input_and_redrawing/{family}", np.vstack([np.hstack([*map(drawing, p)]) for p in pairs]), step)
        if guesses.parameters is not None:
            labels = np.array([parameters_of(truth) for truth in truths if isinstance(truth, Julia)])
            errors["julia"] = losses["julia"] = float(julia_loss(guesses.parameters, labels))
        elif family == "affine":
            errors["affine"] = scores["chamfer"]
            losses["affine"] = _mean_loss(_affine_loss, "maps", network, split.batches())
        else:
            # L1 rises with overconfidence while decoding still improves, so free decoding stands in for it.
            errors["sequence"] = 1 - scores["rougeL"] / 100
            losses["sequence"] = _mean_loss(_sequence_loss, "tokens", network, split.batches())
            if share := dataset.random_share:
                # The stream cannot be overfitted, so there L1 itself serves.
                batches = _random_grammars(split, config.data.seed)
                losses["random_grammars"] = _mean_loss(_sequence_loss, "tokens", network, batches)
                errors["sequence"] = (1 - share) * errors["sequence"] + share * losses["random_grammars"]
    if "views" in sources:
        split = Split(dataset, "views", "validation", config.eval.validation_pictures)
        errors["views"] = losses["views"] = _mean_loss(_view_loss, "labels", network, split.batches())
    weights = dict.fromkeys(errors, 1.0) if alone else loss_weights(network.spec, config.train)
    error = sum(weights[name] * value for name, value in errors.items())
    board.scalars("validation", losses | {f"{alone}_error" if alone else "error": error}, step)
    if "unlabelled" in sources:
        board.picture("reconstructions", _reconstruction_sheet(network, dataset), step)
    board.flush()
    return error


def _mean_loss(loss: Callable[..., Scalar], label: str, network: Network, batches: Iterable[Examples]) -> float:
    losses, sizes = [], []
    for batch in batches:
        losses.append(loss(network.spec, network.variables, network.features(batch["image"]), batch[label]))
        sizes.append(len(batch["image"]))
    return float(np.average(losses, weights=sizes))


def _random_grammars(split: Split, seed: int) -> Iterator[Examples]:
    """As many as the split has pictures, and the same after every epoch."""
    rngs = (np.random.default_rng([seed, 15, row]) for row in itertools.count())
    for batch in split.batches():
        pictures, tokens = with_random_grammars(batch["image"], batch["tokens"], rngs, 1)
        yield {"image": pictures, "tokens": tokens}


def _reconstruction_sheet(network: Network, dataset: Dataset) -> UInt8[np.ndarray, "height width 3"]:
    """Pictures of each source above what g3 makes of them."""
    columns = []
    for source in dataset.sources:
        # A whole batch, which the encoder is already compiled for.
        pictures = next(Split(dataset, source, "train" if source == "unlabelled" else "validation").batches())["image"]
        reconstructions = np.asarray(_reconstruct(network.spec, network.variables, network.features(pictures)))
        columns += list(np.concatenate([pictures, reconstructions.astype(np.uint8)], 1)[:_RECONSTRUCTIONS_PER_SOURCE])
    return np.hstack(columns)


@functools.partial(jax.jit, static_argnums=0)
def _sequence_loss(
    spec: ModelSpec, variables: Variables, features: Features, tokens: Int[Array, "batch token"]
) -> Scalar:
    logits, _ = AutoEncoder(spec).apply(variables, method=lambda model: model.g1(features, tokens, False))
    return sequence_loss(logits, tokens)


@functools.partial(jax.jit, static_argnums=0)
def _view_loss(
    spec: ModelSpec, variables: Variables, features: Features, labels: Float[Array, "batch label"]
) -> Scalar:
    return view_loss(AutoEncoder(spec).bind(variables).views(features.mean((1, 2))), labels)


@functools.partial(jax.jit, static_argnums=0)
def _affine_loss(
    spec: ModelSpec, variables: Variables, features: Features, maps: Float[Array, "batch slot 7"]
) -> Scalar:
    return affine_loss(AutoEncoder(spec).bind(variables).affine(features), maps)


@functools.partial(jax.jit, static_argnums=0)
def _reconstruct(spec: ModelSpec, variables: Variables, features: Features) -> Float[Array, "batch height width 3"]:
    reconstructions = AutoEncoder(spec).bind(variables).g3(features.mean((1, 2)), False)
    return jax.image.resize((reconstructions + 1) * 127.5, (len(features), *[spec.image_size] * 2, 3), "nearest")
