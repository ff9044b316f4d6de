"""A config's train step on one batch of its own pictures, and what can be checked with it."""

import dataclasses
import tempfile
from pathlib import Path
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from benchmarks.gpu import Measurement
from ifs_jax.backend import set_up_training
from ifs_jax.data.sources import make_source
from ifs_jax.devices import everywhere, spread
from ifs_jax.formats.checkpoints import NO_STANDING, Checkpoints
from ifs_jax.models.autoencoder import Batch
from ifs_jax.models.spec import ModelSpec
from ifs_jax.training.settings import model_spec
from ifs_jax.training.step import State, make_optimiser, make_train_step, starting_state


def set_up() -> None:
    """As launch.py does, but every compilation is a new one."""
    set_up_training()
    jax.config.update("jax_enable_compilation_cache", False)


class Trainer:
    """States come and go as NumPy arrays, since the step consumes those on a device."""

    def __init__(self, config: ConfigDict) -> None:
        self.spec = model_spec(config)
        self._optimiser = make_optimiser(self.spec, config.train, 1000)
        self.step = make_train_step(self.spec, self._optimiser, config.train)
        self.batch = _first_batch(config, self.spec)

    def start(self) -> State:
        return jax.tree.map(np.array, starting_state(self.spec, self._optimiser, 0, {}))

    def advance(self, state: State, steps: int) -> tuple[State, dict[str, float]]:
        """The state after so many steps, and the metrics of the last."""
        state, batch = on_devices(state), spread(self.batch)
        for _ in range(steps):
            state, metrics = self.step(state, batch, alone="")
        return jax.tree.map(np.array, state), {name: float(value) for name, value in metrics.items()}

    def through_a_checkpoint(self, state: State) -> State:
        step, state = int(state.step), on_devices(state)
        with tempfile.TemporaryDirectory() as folder, Checkpoints(Path(folder)) as checkpoints:
            checkpoints.save(step, dataclasses.asdict(self.spec), state.variables, state.optimiser, NO_STANDING)
            items = {item: checkpoints.restore(step, item, getattr(state, item)) for item in ("variables", "optimiser")}
        return jax.tree.map(np.array, state._replace(**items))


def on_devices(state: State) -> State:
    # A CPU would share the arrays' memory, and the step would write over it.
    return jax.device_put(jax.tree.map(np.array, state), everywhere())


def finite(work: str, *trees: Any) -> Measurement:
    count = sum(int((~np.isfinite(leaf)).sum()) for leaf in jax.tree.leaves(trees))
    return Measurement(work, f"{count:,} numbers are not finite", count == 0)


def identical(work: str, first: State, second: State) -> Measurement:
    count = sum(jax.tree.leaves(jax.tree.map(lambda one, other: int((one != other).sum()), first, second)))
    return Measurement(work, f"{count:,} numbers differ", count == 0)


def _first_batch(config: ConfigDict, spec: ModelSpec) -> Batch:
    examples = {}
    for name in spec.sources:
        source = make_source(name, config.data, spec.image_size)
        examples[name] = [source.example(row) for row in source.splits["train"][: config.train.batch_size]]
    pictures: Any = np.stack([[np.asarray(each["image"]) for each in own] for own in examples.values()], 1)
    parameters: Any = np.stack([each["parameters"] for each in examples["julia"]])
    captions = [each["tokens"] for each in examples["lsystem"]]
    tokens: Any = np.stack([np.pad(row, (0, spec.max_tokens - len(row))) for row in captions])
    maps: Any = np.stack([each["maps"][None] for each in examples["affine"]]) if spec.affine_shares else None
    return Batch(pictures, parameters, tokens, affine_maps=maps)
