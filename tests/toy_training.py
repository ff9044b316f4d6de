"""The real training loop and checkpoints around a toy network, whose errors are made up.

Each of its three heads is one number, which counts the steps that it has been trained for.

python tests/toy_training.py WORKDIR COORDINATOR PROCESS    # As one of two processes, stopped after every step.
"""

import contextlib
import itertools
import signal
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import jax
import jax.numpy as jnp
import numpy as np

from configs import smoke
from ifs_jax.devices import everywhere, join_processes, own_copy
from ifs_jax.formats.checkpoints import Checkpoints
from ifs_jax.training import loop
from ifs_jax.training.settings import model_spec
from ifs_jax.training.step import State

HEADS = ("g1", "g2", "affine")
SHAPES = {head: jax.ShapeDtypeStruct((), np.float32) for head in HEADS}
# By phase, the error at each count of its head. The joint phase goes by g1, and is lucky in its first epoch.
ERRORS = {
    "": {2: 0.001, 4: 0.5, 6: 0.4},
    "g2": {2: 9.0, 4: 3.0, 6: 5.0},
    "affine": {2: 0.2, 4: 0.3, 6: 0.2},
    "g1": {2: 0.7, 4: 0.8, 6: 0.6},
}
BEST = {"g1": 6, "g2": 4, "affine": 2}


def toy_config(**train):
    config = smoke.get_config()
    config.train.update(dict(steps_per_epoch=2, epochs=3, g2_epochs=2, affine_epochs=2, g1_epochs=2) | train)
    return config


def initial_state(*_):
    return State(jnp.int32(0), jnp.int32(0), {head: jnp.float32(0) for head in HEADS}, {"steps": jnp.int32(0)})


@jax.jit(static_argnames="alone")
def step(state, batch, alone):
    variables = {head: count + (alone in ("", head)) for head, count in state.variables.items()}
    return State(state.step + 1, state.seed, variables, {"steps": state.optimiser["steps"] + 1}), {"total": batch.sum()}


def train(workdir, config, errors=ERRORS, stops=False):
    """With `stops`, the run is interrupted and resumed after every step. Returns how often it was."""

    def batches(*_):
        while True:
            if stops and jax.process_index() == 0:
                waiting.append(signal.SIGINT)
            yield np.ones(1, np.float32)

    def validate(network, dataset, config, alone, *_):
        return errors[alone][int(network.variables[alone or "g1"])]

    dataset, waiting = SimpleNamespace(families=["julia"], count=lambda *_: 1, training_batches=batches), []
    with mock.patch.multiple(
        loop,
        initial_state=initial_state,
        starting_state=lambda *_: jax.jit(initial_state, out_shardings=everywhere())(),
        make_train_step=lambda *_: step,
        validate=validate,
        deferred_signals=lambda: contextlib.nullcontext(waiting),
    ):
        for count in itertools.count():
            loop.train(config, model_spec(config), dataset, workdir, {})
            if not waiting:
                return count
            waiting.clear()


def best_weights(workdir):
    with Checkpoints(workdir, read_only=True) as checkpoints:
        return jax.tree.map(int, own_copy(checkpoints.restore(checkpoints.best_step(), "variables", SHAPES)))


if __name__ == "__main__":
    join_processes(sys.argv[2], 2, int(sys.argv[3]))
    print(train(Path(sys.argv[1]), toy_config(), stops=True), best_weights(Path(sys.argv[1])) == BEST)
