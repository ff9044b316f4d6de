"""What a new run starts from in place of random weights: an earlier run's network, or ImageNet's encoder."""

import dataclasses
import logging
from pathlib import Path

import jax
from ml_collections import ConfigDict

from ifs_jax.errors import InputError
from ifs_jax.models.autoencoder import Variables
from ifs_jax.models.encoders import ENCODERS
from ifs_jax.models.loading import load_network
from ifs_jax.models.pretrained import HUB, imagenet_variables
from ifs_jax.models.spec import ModelSpec

_log = logging.getLogger(__name__)


def first_weights(spec: ModelSpec, train: ConfigDict, shapes: Variables) -> Variables:
    """Some of the model's parts, by collection and name."""
    if train.start_from:
        return _earlier_network(spec, Path(train.start_from), shapes)
    if train.pretrained:
        return {collection: {"f": tree} for collection, tree in _encoder(spec, train.pretrained, shapes).items()}
    _log.info("The encoder starts from random weights")
    return {}


def _earlier_network(spec: ModelSpec, path: Path, shapes: Variables) -> Variables:
    network = load_network(path)
    earlier = dataclasses.asdict(dataclasses.replace(network.spec, affine_shares=spec.affine_shares))
    if others := [f"{key}={value}" for key, value in earlier.items() if value != getattr(spec, key)]:
        raise InputError(f"train.start_from: {path} holds a model with other settings: {', '.join(others)}")
    _log.info("Starting from the weights in %s", path)
    variables = jax.device_get(network.variables)
    return {name: {part: own[part] for part in own.keys() & shapes[name].keys()} for name, own in variables.items()}


def _encoder(spec: ModelSpec, source: str, shapes: Variables) -> Variables:
    from_scratch = "train from scratch with --config.train.pretrained=''"
    if not ENCODERS[spec.encoder].repository or spec.encoder_width != 1:
        raise InputError(f"only the paper's four encoders at full width have ImageNet weights; {from_scratch}")
    own = {collection: heads["f"] for collection, heads in shapes.items() if "f" in heads}
    try:
        variables = imagenet_variables(spec.encoder, source, own)
    except InputError as error:
        raise InputError(f"{error}. Name a file with --config.train.pretrained=FILE, or {from_scratch}") from error
    _log.info(
        "The encoder starts from the weights in %s", ENCODERS[spec.encoder].repository if source == HUB else source
    )
    return variables
