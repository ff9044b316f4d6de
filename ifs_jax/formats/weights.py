"""A network in one safetensors file: half-precision parameters, with the model's shape as metadata."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from ifs_jax.errors import InputError
from ifs_jax.formats.files import replacing

VERSION = "1"


def write_weights(path: Path, spec: dict[str, Any], variables: dict[str, Any]) -> None:
    """Leaves out g3, which only training uses. Batch statistics stay in full precision: variances can overflow."""
    tensors = {
        "/".join(key): np.ascontiguousarray(value, np.float16 if key[0] == "params" else np.float32)
        for key, value in flatten_dict(variables).items()
        if key[1] != "g3"
    }
    with replacing(path) as file:
        file.write(save(tensors, {"version": VERSION, "model": json.dumps(spec)}))


def read_weights(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The model's shape and its variables."""
    try:
        with safe_open(path, "numpy") as file:
            metadata, names = file.metadata() or {}, file.keys()
            tensors = {name: file.get_tensor(name).astype(np.float32) for name in names}
    except (SafetensorError, OSError) as error:
        raise InputError(f"{path}: not a weights file: {error}") from error
    if metadata.get("version") != VERSION:
        raise InputError(f"{path}: not an ifs-jax weights file of format version {VERSION}")
    return json.loads(metadata["model"]), unflatten_dict(tensors, sep="/")
