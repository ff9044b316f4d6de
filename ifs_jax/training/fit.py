"""From a config to a trained network: checks, first weights, shards, the loop, and the exported weights."""

import dataclasses
import logging
from pathlib import Path

import jax
from ml_collections import ConfigDict

from ifs_jax.data.pipeline import Dataset
from ifs_jax.devices import is_leader
from ifs_jax.errors import InputError
from ifs_jax.formats.checkpoints import Checkpoints
from ifs_jax.formats.weights import write_weights
from ifs_jax.models.autoencoder import Variables, parameter_count, variable_shapes
from ifs_jax.models.encoders import ENCODERS
from ifs_jax.models.loading import load_network
from ifs_jax.models.network import Network
from ifs_jax.models.pretrained import HUB, imagenet_variables
from ifs_jax.models.spec import ModelSpec
from ifs_jax.training.loop import train
from ifs_jax.training.settings import data_folder, model_spec

WEIGHTS = "network.safetensors"
_log = logging.getLogger(__name__)


def fit(config: ConfigDict, workdir: Path) -> tuple[Network, Dataset]:
    """Trains what is left to train, and returns the best checkpoint. Mistakes are reported before shards are built."""
    spec = model_spec(config)
    if config.train.batch_size % jax.device_count():
        raise InputError(f"train.batch_size must be a multiple of the {jax.device_count()} devices")
    if spec.encoder != "compact" and spec.encoder_width >= 1 and jax.default_backend() == "cpu":
        _log.warning("No GPU found. The paper's model takes days to weeks on a CPU; configs/small.py is made for one.")
    shapes = variable_shapes(spec)
    _log.info("The model has %.1f million parameters", parameter_count(shapes["params"]) / 1e6)
    with Checkpoints(workdir) as checkpoints:
        if (step := checkpoints.latest_step()) is not None and ModelSpec(**checkpoints.spec(step)) != spec:
            raise InputError(f"{workdir} holds a run with other model settings; choose another --workdir")
    encoder = _first_encoder(spec, config.train.pretrained, shapes) if step is None else {}
    dataset = Dataset(config.data, spec, data_folder(config, workdir))
    if is_leader():
        (workdir / "config.json").write_text(config.to_json(indent=2))
    train(config, spec, dataset, workdir, encoder)
    network = load_network(workdir)
    if is_leader():
        write_weights(workdir / WEIGHTS, dataclasses.asdict(spec), network.variables)
    return network, dataset


def _first_encoder(spec: ModelSpec, source: str, shapes: Variables) -> Variables:
    if not source:
        _log.info("The encoder starts from random weights")
        return {}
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
