"""LPIPS (Zhang et al., 2018), version 0.1, on VGG16."""

import contextlib
import hashlib
import os
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8
from ml_collections import ConfigDict
from PIL import Image

from ifs_jax.backend import cache_folder
from ifs_jax.data.drawing import to_size
from ifs_jax.errors import InputError, cause_of
from ifs_jax.evaluation.metrics import Picture
from ifs_jax.formats.files import blaming, replacing
from ifs_jax.models.encoders import by_imagenet
from ifs_jax.models.encoders.vgg import VGG16
from ifs_jax.models.pretrained import imagenet_variables

Layers = list[Float[np.ndarray, " channel"]]

_LAYERS_FILE = "lpips/weights/v0.1/vgg.pth"
# The authors' own repository. Their package holds the same file, but would bring PyTorch with it.
_LAYERS_URL = f"https://raw.githubusercontent.com/richzhang/PerceptualSimilarity/master/{_LAYERS_FILE}"
_PATIENCE_SECONDS = 30
_LAYERS_SHA256 = "a78928a0af1e5f0fcb1f3b9e8f8c3a2a5a3de244d830ad5c1feddc79b8432868"
# The file ends in each layer's 8-byte length and its floats, in this order, so nothing has to be unpickled.
_STORED_CHANNELS = {4: 512, 3: 512, 1: 128, 0: 64, 2: 256}


class Lpips:
    """`limit` is how many pictures of a set are worth its cost; 0 means all."""

    def __init__(self, size: int, limit: int, backbone: dict[str, Any], layers: Layers) -> None:
        self._size, self.limit, self._weights = size, limit, jax.device_put((backbone, layers))

    def __call__(self, first: Picture, second: Picture) -> float:
        pair = np.array([to_size(Image.fromarray(picture), self._size) for picture in (first, second)])
        return float(_distance(*self._weights, pair))


def load_lpips(settings: ConfigDict) -> Lpips | None:
    """As `config.eval` asks."""
    if not settings.lpips_size:
        return None
    shapes = jax.eval_shape(lambda: VGG16().init(jax.random.key(0), jnp.zeros((1, 32, 32, 3)), False))
    try:
        backbone = imagenet_variables("vgg16", settings.lpips_backbone, dict(shapes))
        layers = _read_layers(Path(settings.lpips_layers)) if settings.lpips_layers else _fetch_layers()
        return Lpips(settings.lpips_size, settings.lpips_pictures, backbone, layers)
    except InputError as error:
        raise InputError(
            f"LPIPS: {error}. Name the files with --config.eval.lpips_backbone and --config.eval.lpips_layers, "
            "or leave LPIPS out with --config.eval.lpips_size=0"
        ) from error


@jax.jit
def _distance(backbone: dict[str, Any], layers: Layers, pair: UInt8[Array, "2 height width 3"]) -> Float[Array, ""]:
    total = jnp.zeros(())
    with jax.default_matmul_precision("float32"):
        for features, weights in zip(VGG16().bind(backbone).stages(by_imagenet(pair / 255)), layers, strict=True):
            first, second = features / (jnp.linalg.norm(features, axis=-1, keepdims=True) + 1e-10)
            total += jnp.square(first - second).mean((0, 1)) @ weights
    return total


def _fetch_layers() -> Layers:
    path = cache_folder() / "lpips" / "vgg.pth"
    # Path.is_file would raise if the folder may not be entered.
    if os.path.isfile(path):
        return _read_layers(path)
    with blaming(_LAYERS_URL):
        content = _download_layers()
        layers = _parse_layers(content)
    # Without a writable cache, the only loss is time.
    with contextlib.suppress(InputError), replacing(path) as file:
        file.write(content)
    return layers


def _download_layers() -> bytes:
    try:
        with urlopen(_LAYERS_URL, timeout=_PATIENCE_SECONDS) as response:
            return response.read()
    except (OSError, HTTPException) as error:
        raise InputError(f"could not be downloaded: {cause_of(error)}") from error


def _read_layers(path: Path) -> Layers:
    with blaming(path):
        return _parse_layers(path.read_bytes())


def _parse_layers(content: bytes) -> Layers:
    if hashlib.sha256(content).hexdigest() != _LAYERS_SHA256:
        raise InputError(f"not {_LAYERS_FILE} of LPIPS 0.1")
    lengths = [2 + channels for channels in _STORED_CHANNELS.values()]
    stored = np.split(np.frombuffer(content[-4 * sum(lengths) :], "<f4"), np.cumsum(lengths)[:-1])
    by_layer = dict(zip(_STORED_CHANNELS, stored, strict=True))
    return [by_layer[layer][2:] for layer in sorted(by_layer)]
