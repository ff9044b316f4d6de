"""What `launch.py` does in each mode."""

import json
import logging
from pathlib import Path

from jax.experimental.multihost_utils import sync_global_devices
from ml_collections import ConfigDict

from ifs_jax.backend import log_backend
from ifs_jax.data.pipeline import Dataset
from ifs_jax.data.tensorflow_on_cpu import naming_faults
from ifs_jax.devices import is_leader
from ifs_jax.errors import InputError
from ifs_jax.evaluation.judge import ALONE, REFINED, Judge
from ifs_jax.evaluation.perceptual import Lpips, load_lpips
from ifs_jax.evaluation.tables import FAMILY_TITLES, Table, markdown, write_tables
from ifs_jax.formats.files import replacing
from ifs_jax.models.loading import load_network
from ifs_jax.models.network import Network
from ifs_jax.training.fit import fit
from ifs_jax.training.phases import sources_read
from ifs_jax.training.settings import check_settings, data_folder, model_spec
from ifs_jax.training.workdir import claim, held, own_data

_log = logging.getLogger(__name__)


def run(config: ConfigDict, workdir: Path, mode: str = "train") -> None:
    """`data` builds missing shards; `eval` scores the best checkpoint; `train` does both, and trains in between."""
    log_backend()
    check_settings(config, workdir)
    if mode == "eval" and not workdir.is_dir():
        raise InputError(f"{workdir}: holds no checkpoint")
    with naming_faults(workdir), held(workdir):
        if mode == "data":
            spec = model_spec(config)
            claim(workdir, config)
            Dataset(config.data, spec, data_folder(config.data, workdir), sources_read(spec, config.train))
        else:
            _train_and_test(config, workdir, mode)


def _train_and_test(config: ConfigDict, workdir: Path, mode: str) -> None:
    # Loaded first, so that a failed download shows before the training and not after it.
    lpips = load_lpips(config.eval)
    if mode == "train":
        network, dataset = fit(config, workdir)
    else:
        network, data = load_network(workdir), own_data(workdir, config.data)
        dataset = Dataset(data, network.spec, data_folder(data, workdir), network.spec.families)
    if is_leader():
        _test(network, dataset, config.eval, lpips, workdir)
    sync_global_devices("tested")


def _test(network: Network, dataset: Dataset, settings: ConfigDict, lpips: Lpips | None, workdir: Path) -> None:
    judges = {family: Judge(dataset, family, settings, lpips) for family in dataset.families}
    alone = {family: judge.alone(network) for family, judge in judges.items()}
    metrics = {family: result.scores for family, result in alone.items()}
    with replacing(workdir / "metrics.json") as file:
        file.write(f"{json.dumps(metrics, indent=2)}\n".encode())
    tables = []
    for family, judge in judges.items():
        results = judge.baselines() | {ALONE: alone[family]}
        if settings.refined_pictures:
            results[REFINED] = judge.refined(network)
        tables.append(Table(FAMILY_TITLES[family], {label: result.scores for label, result in results.items()}))
        _log.info("%s\n%s", tables[-1].title, markdown(tables[-1]))
    write_tables(workdir / "results", "Test results of the best checkpoint", tables)
    _log.info("Saved in %s as metrics.json, results.md and results.csv", workdir)
