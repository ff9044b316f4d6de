"""The training loop: resume, step, validate, save."""

import contextlib
import dataclasses
import logging
import math
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import optax
from ml_collections import ConfigDict
from tqdm import tqdm

from ifs_jax.data.pipeline import Dataset
from ifs_jax.errors import InputError
from ifs_jax.formats.checkpoints import Checkpoints
from ifs_jax.models.network import Network
from ifs_jax.models.spec import ModelSpec
from ifs_jax.training.board import Board
from ifs_jax.training.step import State, initial_state, make_optimiser, make_train_step
from ifs_jax.training.validation import evaluate_split, reconstruction_sheet, validation_losses

_DAY = 86_400
_log = logging.getLogger(__name__)


def train(config: ConfigDict, spec: ModelSpec, dataset: Dataset, workdir: Path) -> None:
    settings = config.train
    largest = max(dataset.count(source, "train") for source in ("julia", "lsystem"))
    epoch = settings.steps_per_epoch or max(largest // settings.batch_size, 1)
    joint_steps, total_steps = epoch * settings.epochs, epoch * (settings.epochs + settings.g2_epochs)
    optimiser = make_optimiser(settings, total_steps)
    train_step = make_train_step(spec, optimiser, settings)

    with Checkpoints(workdir) as checkpoints, contextlib.closing(Board(workdir)) as board:
        state = _resume_or_start(checkpoints, spec, optimiser, settings.seed)
        first = int(state.step)
        batches = dataset.training_batches(settings.batch_size, settings.seed, first)
        with tqdm(desc="training", total=total_steps, initial=first, unit=" steps", mininterval=1) as progress:
            for done, batch in zip(range(first, total_steps), batches, strict=False):
                if done == first:
                    # Compiling apart from the first step makes that step's time a true estimate.
                    train_step.lower(state, batch, g2_alone=done >= joint_steps).compile()
                    progress.unpause()
                started = time.monotonic()
                state, metrics = train_step(state, batch, g2_alone=done >= joint_steps)
                step, epoch_ends = done + 1, (done + 1) % epoch == 0
                if done == first or epoch_ends or step % settings.log_every == 0:
                    losses = {name: float(value) for name, value in metrics.items()}
                    if not all(map(math.isfinite, losses.values())):
                        raise InputError(f"the loss is not finite at step {step}; lower train.learning_rate")
                    board.scalars("train", losses, step)
                    progress.set_postfix({"loss": losses.get("total", losses["julia"])}, refresh=False)
                if done == first:
                    _warn_if_days((time.monotonic() - started) * (joint_steps - step))
                progress.update()
                if epoch_ends:
                    error = _validate(Network(spec, state.variables), dataset, config, board, step)
                    checkpoints.save(step, dataclasses.asdict(spec), state.variables, state.optimiser, error)


def _resume_or_start(
    checkpoints: Checkpoints, spec: ModelSpec, optimiser: optax.GradientTransformation, seed: int
) -> State:
    start = jax.jit(lambda: initial_state(spec, optimiser, seed))
    if (step := checkpoints.latest_step()) is None:
        return start()
    _log.info("Resuming from step %d", step)
    shapes = jax.eval_shape(start)
    variables = checkpoints.restore(step, "variables", shapes.variables)
    return State(jnp.int32(step), variables, checkpoints.restore(step, "optimiser", shapes.optimiser))


def _warn_if_days(seconds: float) -> None:
    if seconds > _DAY:
        _log.warning(
            "At this speed training will take %.1f days. configs/small.py trains on a laptop.",
            seconds / _DAY,
        )


def _validate(network: Network, dataset: Dataset, config: ConfigDict, board: Board, step: int) -> float:
    """Logs the validation results, and returns the error by which the best checkpoint is picked."""
    losses, evaluations = (
        validation_losses(network, dataset, config),
        evaluate_split(network, dataset, "validation", config),
    )
    # L1 rises with overconfidence while decoding still improves, so free decoding stands in for it.
    caption_error = 1 - evaluations["lsystem"].metrics["rougeL"] / 100
    error = config.train.alpha * caption_error + (1 - config.train.alpha) * losses["julia"]
    board.scalars("validation", losses | {"error": error}, step)
    for family, evaluation in evaluations.items():
        board.scalars(f"validation_{family}", evaluation.metrics, step)
        board.picture(f"input_and_redrawing/{family}", evaluation.pairs, step)
    board.picture("reconstructions", reconstruction_sheet(network, dataset), step)
    board.flush()
    return error
