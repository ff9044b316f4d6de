"""Finds a trained network: the one that ships, a weights file, or a run's best checkpoint."""

import functools
import os
from pathlib import Path

import jax

from ifs_jax.devices import own_copy
from ifs_jax.formats.files import blaming
from ifs_jax.formats.weights import read_weights
from ifs_jax.models.autoencoder import variable_shapes
from ifs_jax.models.network import Network
from ifs_jax.models.spec import ModelSpec

SHIPPED = Path(__file__).parent / "shipped.safetensors"


def load_network(source: Path | None = None) -> Network:
    if source is None:
        return _shipped()
    if not os.path.isdir(source):
        spec, variables = read_weights(source)
        with blaming(source):
            return Network(ModelSpec(**spec), jax.device_put(variables))
    # Orbax takes a second to import, and most runs never need it.
    from ifs_jax.formats.checkpoints import Checkpoints

    with Checkpoints(source, read_only=True) as checkpoints:
        step = checkpoints.best_step()
        model = ModelSpec(**checkpoints.spec(step))
        return Network(model, own_copy(checkpoints.restore(step, "variables", variable_shapes(model))))


@functools.cache
def _shipped() -> Network:
    return load_network(SHIPPED)
