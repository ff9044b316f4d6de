"""Reads a config, and reports its mistakes before any work is done."""

import re
from pathlib import Path

from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from ifs_jax.errors import InputError
from ifs_jax.formats.files import blaming
from ifs_jax.models.spec import ModelSpec
from ifs_jax.training.phases import phases

_LEAST = {
    "data.unlabelled_count": 1,
    "data.affine_count": 1,
    "train.batch_size": 1,
    "train.epochs": 0,
    "train.g2_epochs": 0,
    "train.affine_epochs": 0,
    "train.g1_epochs": 0,
    "train.steps_per_epoch": 0,
    "train.log_every": 1,
    "eval.beam_width": 1,
    "eval.validation_pictures": 0,
    "eval.test_pictures": 0,
    "eval.lpips_pictures": 0,
    "eval.refined_pictures": 0,
}
# VGG16 halves a picture four times before LPIPS last reads it.
_LEAST_LPIPS_SIZE = 16
# A Path keeps only one of the two slashes. A single letter is a Windows drive.
_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):/")


def check_settings(config: ConfigDict, workdir: Path) -> None:
    for key, value in {"--workdir": workdir.as_posix(), **flatten_dict(config.to_dict(), sep=".")}.items():
        if url := _URL.match(str(value)):
            raise InputError(f"{key} must be a local path: {url[1]}:// addresses are not supported")
    for key, least in _LEAST.items():
        if config[key] < least:
            raise InputError(f"{key} must be at least {least}, not {config[key]}")
    if not 0 <= (share := config.data.random_grammar_share) <= 1:
        raise InputError(f"data.random_grammar_share must be from 0 to 1, not {share}")
    if config.eval.lpips_size and config.eval.lpips_size < _LEAST_LPIPS_SIZE:
        raise InputError(f"eval.lpips_size must be 0 or at least {_LEAST_LPIPS_SIZE}, not {config.eval.lpips_size}")
    if not phases(model_spec(config), config.train) or not (config.train.epochs or config.train.start_from):
        raise InputError("train.epochs must be at least 1, unless a head trains alone from train.start_from")


def model_spec(config: ConfigDict) -> ModelSpec:
    with blaming("config.model"):
        return ModelSpec(**config.model.to_dict())


def data_folder(data: ConfigDict, workdir: Path) -> Path:
    return Path(data.folder or workdir / "data")
