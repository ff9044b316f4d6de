"""Prints the seconds of one step of configs/semi.py at the batch size given, and a GPU's peak memory."""

import sys

import jax
import numpy as np

from benchmarks.speed import timed
from benchmarks.speed.step import STEPS
from configs import semi
from ifs_jax.backend import set_up_training
from ifs_jax.devices import spread
from ifs_jax.models.autoencoder import blank_batch
from ifs_jax.training.settings import model_spec
from ifs_jax.training.step import make_optimiser, make_train_step, starting_state


def main(size: int) -> None:
    set_up_training()
    config = semi.get_config()
    spec = model_spec(config)
    optimiser = make_optimiser(spec, config.train, 1000)
    state, step = starting_state(spec, optimiser, 0, {}), make_train_step(spec, optimiser, config.train)
    batch = jax.device_get(blank_batch(spec, size))
    batch = spread(batch._replace(pictures=np.random.default_rng(0).integers(0, 256, batch.pictures.shape, np.uint8)))

    def advance() -> None:
        nonlocal state
        state, _ = jax.block_until_ready(step(state, batch, alone=""))

    advance()
    print(
        min(timed(advance) for _ in range(STEPS)), (jax.devices()[0].memory_stats() or {}).get("peak_bytes_in_use", 0)
    )


if __name__ == "__main__":
    main(int(sys.argv[1]))
