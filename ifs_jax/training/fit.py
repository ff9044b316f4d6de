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
from ifs_jax.models.autoencoder import parameter_count, variable_shapes
from ifs_jax.models.loading import load_network
from ifs_jax.models.network import Network
from ifs_jax.models.spec import ModelSpec
from ifs_jax.training.first_weights import first_weights
from ifs_jax.training.loop import train
from ifs_jax.training.phases import sources_read
from ifs_jax.training.settings import data_folder, model_spec
from ifs_jax.training.workdir import claim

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
    claim(workdir, config)
    with Checkpoints(workdir) as checkpoints:
        # Checkpoints may have been copied here without their settings.
        if (step := checkpoints.latest_step()) is not None and ModelSpec(**checkpoints.spec(step)) != spec:
            raise InputError(f"{workdir} holds a run with other model settings; choose another --workdir")
    given = first_weights(spec, config.train, shapes) if step is None else {}
    dataset = Dataset(config.data, spec, data_folder(config.data, workdir), sources_read(spec, config.train))
    train(config, spec, dataset, workdir, given)
    network = load_network(workdir)
    if is_leader():
        write_weights(workdir / WEIGHTS, dataclasses.asdict(spec), network.variables)
    return network, dataset
