"""TensorBoard logging."""

from collections.abc import Mapping
from pathlib import Path
from typing import SupportsFloat

import numpy as np
from jaxtyping import UInt8

from ifs_jax.data.tensorflow_on_cpu import tf
from ifs_jax.devices import is_leader


class Board:
    """Without a workdir, it records nothing."""

    def __init__(self, workdir: Path | None = None) -> None:
        folder = str(workdir / "tensorboard") if workdir and is_leader() else None
        self._writer = tf.summary.create_file_writer(folder) if folder else tf.summary.create_noop_writer()

    def scalars(self, group: str, values: Mapping[str, SupportsFloat], step: int) -> None:
        with self._writer.as_default(step):
            for name, value in values.items():
                tf.summary.scalar(f"{group}/{name}", float(value))

    def picture(self, name: str, pixels: UInt8[np.ndarray, "height width 3"], step: int) -> None:
        with self._writer.as_default(step):
            tf.summary.image(name, pixels[None])

    def flush(self) -> None:
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()
