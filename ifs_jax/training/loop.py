"""The training loop: resume, step, validate, save."""

import contextlib
import dataclasses
import itertools
import logging
import math
import signal
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax
from jax.experimental.multihost_utils import broadcast_one_to_all
from ml_collections import ConfigDict
from tqdm import tqdm

from ifs_jax.data.pipeline import Dataset
from ifs_jax.devices import everywhere, is_leader, on_any_process, own_copy, spread
from ifs_jax.errors import InputError
from ifs_jax.formats.checkpoints import NO_STANDING, Checkpoints, Standing
from ifs_jax.models.autoencoder import Batch, Variables
from ifs_jax.models.network import Network, NotFinite
from ifs_jax.models.spec import ModelSpec
from ifs_jax.training.board import Board
from ifs_jax.training.phases import LONE_SOURCES, ORDER, phases
from ifs_jax.training.step import State, initial_state, make_optimiser, make_train_step, starting_state
from ifs_jax.training.stopping import deferred_signals
from ifs_jax.training.validation import validate

_DAY = 86_400
_log = logging.getLogger(__name__)


def train(config: ConfigDict, spec: ModelSpec, dataset: Dataset, workdir: Path, given: Variables) -> None:
    """`given` holds the first variables of the parts that do not start from random ones.

    A head that trains alone starts from the best checkpoint so far. That stays the best until one of the phase's own
    has a lower error on that head.
    """
    settings, plan = config.train, phases(spec, config.train)
    largest = max(dataset.count(family, "train") for family in dataset.families)
    epoch = settings.steps_per_epoch or max(largest // settings.batch_size, 1)
    *phase_starts, total_steps = itertools.accumulate((epoch * phase.epochs for phase in plan), initial=0)
    optimiser = make_optimiser(spec, settings, total_steps)
    train_step = make_train_step(spec, optimiser, settings)

    with Checkpoints(workdir) as checkpoints, contextlib.closing(Board(workdir)) as board:

        def error_of(variables: Variables, alone: str, board: Board, step: int) -> float:
            return _validation_error(Network(spec, own_copy(variables)), dataset, config, alone, board, step)

        def save(state: State, step: int, alone: str, error: float | None, to_beat: float) -> None:
            _check_finite((state, error), "network", step)
            standing = Standing(error, ORDER.index(alone)) if error is not None and error < to_beat else NO_STANDING
            checkpoints.save(step, dataclasses.asdict(spec), state.variables, state.optimiser, standing)

        first, to_beat = checkpoints.latest_step() or 0, math.inf
        if first >= total_steps:
            return
        if checkpoints.latest_step() is not None:
            state = _resumed(checkpoints, spec, optimiser, settings.seed)
        else:
            state = starting_state(spec, optimiser, settings.seed, given)
            if settings.start_from:
                # Trained weights are the best so far.
                save(state, 0, plan[0].alone, error_of(state.variables, plan[0].alone, board, 0), to_beat)
        bar = tqdm(
            desc="training", total=total_steps, initial=first, unit=" steps", mininterval=1, disable=not is_leader()
        )
        with bar as progress, contextlib.ExitStack() as stack:
            for done, alone, batch in _steps(dataset, spec, settings, epoch, first):
                if alone and done in (first, *phase_starts):
                    best = checkpoints.restore(checkpoints.best_step(), "variables", state.variables)
                    to_beat = error_of(best, alone, Board(), done)
                    if done in phase_starts:
                        _log.info("The %s head trains alone, from step %d's weights", alone, checkpoints.best_step())
                        # The optimiser stays as it is, since it holds the place in the rates' schedule.
                        state = state._replace(variables=best)
                    del best
                if done == first:
                    # Compiling apart from the first step makes that step's time a true estimate.
                    train_step.lower(state, batch, alone=alone).compile()
                    progress.unpause()
                    # Until now there was nothing to lose.
                    signals = stack.enter_context(deferred_signals())
                started = time.monotonic()
                state, metrics = train_step(state, batch, alone=alone)
                step, epoch_ends, error = done + 1, (done + 1) % epoch == 0, None
                if done == first or epoch_ends or step % settings.log_every == 0:
                    _check_finite(metrics, "loss", step)
                    board.scalars("train", metrics, step)
                    progress.set_postfix({"loss": float(metrics["total"])}, refresh=False)
                if done == first:
                    _warn_if_days((time.monotonic() - started) * (epoch * settings.epochs - step))
                progress.update()
                if epoch_ends:
                    error = error_of(state.variables, alone, board, step)
                must_stop = on_any_process(bool(signals))
                if epoch_ends or must_stop:
                    save(state, step, alone, error, to_beat)
                if must_stop:
                    progress.close()
                    board.flush()
                    _log.warning("Stopped and saved at step %d. The same command goes on from there.", step)
                    # Another process may have had the signal.
                    signals.append(signal.SIGTERM)
                    return
        _log.info("The best checkpoint is that of step %d", checkpoints.best_step())


def _validation_error(
    network: Network, dataset: Dataset, config: ConfigDict, alone: str, board: Board, step: int
) -> float:
    """NaN if the network's answers are not finite."""
    error = math.nan if is_leader() else 0.0
    with contextlib.suppress(NotFinite):
        error = validate(network, dataset, config, alone, board, step) if is_leader() else error
    return float(broadcast_one_to_all(np.float32(error)))


def _check_finite(values: Any, name: str, step: int) -> None:
    if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(values)):
        raise InputError(
            f"the {name} is not finite at step {step}, which was not saved. Lower train.learning_rate. To go on from "
            "the best checkpoint so far, name this workdir as train.start_from of a new one"
        )


def _steps(
    dataset: Dataset, spec: ModelSpec, settings: ConfigDict, epoch: int, first: int
) -> Iterator[tuple[int, str, Batch]]:
    """From step `first` on: how many steps are done, the head that trains alone if any, and the batch."""
    part, end = (jax.process_index(), jax.process_count()), 0
    for alone, epochs in phases(spec, settings):
        start, end = max(first, end), end + epoch * epochs
        batches = dataset.training_batches(settings.batch_size, settings.seed, start, part, LONE_SOURCES.get(alone, ""))
        for done, batch in zip(range(start, end), batches, strict=False):
            yield done, alone, spread(batch)


def _resumed(checkpoints: Checkpoints, spec: ModelSpec, optimiser: optax.GradientTransformation, seed: int) -> State:
    step = checkpoints.latest_step() or 0
    _log.info("Resuming from step %d", step)
    shapes = jax.eval_shape(lambda: initial_state(spec, optimiser, seed))
    done, own_seed = jax.device_put((np.int32(step), np.int32(seed)), everywhere())
    if (best := checkpoints.best_step()) != step:
        # Damage to it would otherwise show only when the run ends.
        checkpoints.restore(best, "variables", shapes.variables)
    variables = checkpoints.restore(step, "variables", shapes.variables)
    return State(done, own_seed, variables, checkpoints.restore(step, "optimiser", shapes.optimiser))


def _warn_if_days(seconds: float) -> None:
    if seconds > _DAY:
        _log.warning(
            "At this speed training will take %.1f days. configs/small.py trains on a laptop.",
            seconds / _DAY,
        )
