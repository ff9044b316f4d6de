"""Keeps a workdir to one run at a time, and to the settings that it was made with."""

import contextlib
import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from flax.traverse_util import flatten_dict
from ml_collections import ConfigDict

from ifs_jax.devices import is_leader, on_any_process
from ifs_jax.errors import InputError
from ifs_jax.formats.files import blaming, read_json, replacing

_CONFIG = "config.json"
_DECIDE_SHARDS = ("data.", "model.image_size")
# The last two choose the best checkpoint.
_DECIDE_CHECKPOINTS = ("data.", "model.", "train.", "eval.validation_pictures", "eval.beam_width")
_DECIDE_NOTHING = ("data.folder", "train.log_every")
_log = logging.getLogger(__name__)


def lock(workdir: Path) -> FileLock:
    """The system lets go of it when its process dies, so it is never stale."""
    return FileLock(workdir / "run.lock", is_singleton=True)


@contextlib.contextmanager
def held(workdir: Path) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        is_taken = False
        try:
            if is_leader():
                stack.enter_context(lock(workdir).acquire(timeout=0))
        except Timeout:
            is_taken = True
        if on_any_process(is_taken):
            raise InputError(f"{workdir} is in use by another run")
        yield


def claim(workdir: Path, config: ConfigDict, checkpoints: str = "checkpoints/*") -> None:
    """Records the settings, unless what is stored there was made with others. Until then, mistakes can be put right."""
    is_trained = any(path.name.isdigit() for path in workdir.glob(checkpoints))
    fixed = _DECIDE_CHECKPOINTS if is_trained else _DECIDE_SHARDS if any(workdir.glob("data/*/*.*.*")) else ()
    stored, wanted = _stored(workdir) if fixed else {}, _flat(json.loads(config.to_json()))
    # Only what the workdir recorded can differ from it.
    keys = [key for key in stored if key.startswith(fixed) and key not in _DECIDE_NOTHING and key in wanted]
    if others := [f"{key}={stored[key]!r}" for key in keys if stored[key] != wanted[key]]:
        raise InputError(f"{workdir} was made with other settings ({', '.join(others)}); choose another --workdir")
    if is_leader():
        with replacing(workdir / _CONFIG) as file:
            file.write(config.to_json(indent=2).encode())


def own_data(workdir: Path, given: ConfigDict) -> ConfigDict:
    """The run's own data settings. With others, its training pictures could turn up among the test pictures."""
    data = ConfigDict(given.to_dict())
    for key, value in _stored(workdir).items():
        section, _, name = key.partition(".")
        if section == "data" and name in data and data[name] != value and not (name == "folder" and data.folder):
            _log.info("Using the run's own %s=%r", key, value)
            data[name] = value
    return data


def _stored(workdir: Path) -> dict[str, Any]:
    path = workdir / _CONFIG
    with blaming(path):
        return _flat(read_json(path)) if path.exists() else {}


def _flat(settings: Any) -> dict[str, Any]:
    if not isinstance(settings, dict):
        raise InputError("holds no settings")
    return flatten_dict(settings, sep=".")
