"""TensorFlow with every GPU hidden from it. The package imports TensorFlow from here and nowhere else."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf
import tensorflow_datasets as tfds

from ifs_jax.errors import InputError, cause_of

tf.config.set_visible_devices([], "GPU")

__all__ = ["tf", "tfds"]


@contextlib.contextmanager
def naming_faults(place: Path, problem: str = "") -> Iterator[None]:
    """Turns a failure to read or write, TensorFlow's included, into an InputError."""
    try:
        yield
    except (OSError, tf.errors.OpError) as error:
        raise InputError(f"{place}{problem}: {cause_of(error)}") from error
