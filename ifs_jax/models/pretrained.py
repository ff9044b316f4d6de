"""ImageNet weights for the encoders, from safetensors files in torchvision's and timm's layout."""

from pathlib import Path
from typing import Any

import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError, safe_open

from ifs_jax.errors import InputError
from ifs_jax.models.encoders import ENCODERS

HUB = "hub"
_TORCH_NAMES = {"kernel": "weight", "scale": "weight", "mean": "running_mean", "var": "running_var"}


def imagenet_variables(encoder: str, source: str, shapes: dict[str, Any]) -> dict[str, Any]:
    """Fills `shapes`, the encoder's variables by collection, from the hub or from the file that `source` names."""
    path = _download(encoder) if source == HUB else Path(source)
    try:
        with safe_open(path, "numpy") as file:
            filled = {key: _tensor(file, key[1:], leaf.shape) for key, leaf in flatten_dict(shapes).items()}
    except (SafetensorError, OSError, InputError) as error:
        raise InputError(f"{path} does not hold {ENCODERS[encoder].title}'s weights: {error}") from error
    return unflatten_dict(filled)


def _download(encoder: str) -> Path:
    repository = ENCODERS[encoder].repository
    try:
        return Path(hf_hub_download(repository, "model.safetensors"))
    except OSError as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"model.safetensors could not be downloaded from {repository}: {cause}") from error


def _tensor(file: Any, path: tuple[str, ...], shape: tuple[int, ...]) -> np.ndarray:
    *layers, leaf = path
    name = ".".join([*layers, _TORCH_NAMES.get(leaf, leaf)])
    tensor = file.get_tensor(name).astype(np.float32)
    if leaf == "kernel":
        # From (out, in, *window) to (*window, in, out). A 1 x 1 window is kept as a plain matrix.
        tensor = np.moveaxis(tensor, (0, 1), (-1, -2))
        tensor = tensor[0, 0] if tensor.shape[:-2] == (1, 1) else tensor
    if tensor.shape != shape:
        raise InputError(f"{name} has the shape {tensor.shape}, not {shape}")
    return tensor
