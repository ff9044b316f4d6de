"""What `launch.py` does in each mode."""

import dataclasses
import json
import logging
from pathlib import Path

import jax
from ml_collections import ConfigDict

from ifs_jax.backend import log_backend
from ifs_jax.data.pipeline import Dataset
from ifs_jax.errors import InputError
from ifs_jax.formats.checkpoints import Checkpoints
from ifs_jax.formats.json_files import blaming
from ifs_jax.formats.weights import write_weights
from ifs_jax.models.autoencoder import variable_shapes
from ifs_jax.models.loading import load_network
from ifs_jax.models.network import Network
from ifs_jax.models.spec import ModelSpec
from ifs_jax.training.loop import train
from ifs_jax.training.validation import evaluate_split

_POSITIVE_KEYS = ("train.batch_size", "train.epochs", "train.log_every", "data.unlabelled_count", "eval.beam_width")
_log = logging.getLogger(__name__)


def run(config: ConfigDict, workdir: Path, mode: str = "train") -> None:
    """`data` builds missing shards; `eval` scores the best checkpoint; `train` does both, and trains in between."""
    log_backend()
    for key in _POSITIVE_KEYS:
        if config[key] < 1:
            raise InputError(f"{key} must be at least 1, not {config[key]}")
    data_folder = Path(config.data.folder or workdir / "data")
    if mode == "eval":
        network = load_network(workdir)
        _test(network, Dataset(config.data, network.spec, data_folder), config, workdir)
        return
    with blaming("config.model"):
        spec = ModelSpec(**config.model.to_dict())
    if mode == "train":
        _check_model(spec, workdir)
    dataset = Dataset(config.data, spec, data_folder)
    if mode == "train":
        workdir.mkdir(parents=True, exist_ok=True)
        (workdir / "config.json").write_text(config.to_json(indent=2))
        train(config, spec, dataset, workdir)
        network = load_network(workdir)
        write_weights(workdir / "network.safetensors", dataclasses.asdict(spec), network.variables)
        _test(network, dataset, config, workdir)


def _check_model(spec: ModelSpec, workdir: Path) -> None:
    """Says what is wrong or unwise before minutes go into shards."""
    if spec.encoder == "densenet161" and jax.default_backend() == "cpu":
        _log.warning("No GPU found. The paper's model takes days to weeks on a CPU; configs/small.py is made for one.")
    size = sum(leaf.size for leaf in jax.tree.leaves(variable_shapes(spec)["params"]))
    _log.info("The model has %.1f million parameters", size / 1e6)
    with Checkpoints(workdir) as checkpoints:
        if (step := checkpoints.latest_step()) is not None and ModelSpec(**checkpoints.spec(step)) != spec:
            raise InputError(f"{workdir} holds a run with other model settings; choose another --workdir")


def _test(network: Network, dataset: Dataset, config: ConfigDict, workdir: Path) -> None:
    metrics = {family: result.metrics for family, result in evaluate_split(network, dataset, "test", config).items()}
    report = json.dumps(metrics, indent=2)
    (workdir / "metrics.json").write_text(report + "\n")
    _log.info("Test metrics of the best checkpoint, saved in %s:\n%s", workdir / "metrics.json", report)
