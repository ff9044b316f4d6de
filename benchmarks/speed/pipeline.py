"""How long the train step waits for its batches."""

import itertools
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import jax
import numpy as np

from benchmarks.speed import Row, duration
from configs import semi, small
from ifs_jax.backend import set_up_program
from ifs_jax.data.pipeline import Dataset
from ifs_jax.devices import spread
from ifs_jax.training.settings import model_spec
from ifs_jax.training.step import make_optimiser, make_train_step, starting_state


def rows(options: Namespace) -> Iterator[Row]:
    set_up_program()
    paper = semi.get_config()
    paper.train.batch_size = 4
    for label, config, count in (("configs/small.py", small.get_config(), 100), ("the paper's model", paper, 2)):
        config.data.update(julia_count=500, grammar_count=3, unlabelled_count=400, seed=options.seed)
        spec, times = model_spec(config), []
        optimiser = make_optimiser(spec, config.train, 1000)
        state, step = starting_state(spec, optimiser, 0, {}), make_train_step(spec, optimiser, config.train)
        with tempfile.TemporaryDirectory() as folder:
            batches = map(spread, Dataset(config.data, spec, Path(folder)).training_batches(config.train.batch_size, 0))
            done = time.perf_counter()
            for batch in itertools.islice(batches, count + 1):
                fetched = time.perf_counter()
                state, _ = jax.block_until_ready(step(state, batch, alone=""))
                times.append((fetched - done, (done := time.perf_counter()) - fetched))
        # The first step compiles.
        waited, stepped = np.mean(times[1:], 0)
        share = waited / (waited + stepped)
        yield Row(
            f"Waiting for a batch, {label}", f"{share:.2%}", f"{duration(stepped)} a step", "under 5%", share < 0.05
        )
