"""Builds the data, trains and evaluates.

python launch.py --config=configs/semi.py [--workdir=DIR] [--mode=train|data|eval] [--config.KEY=VALUE ...]
python launch.py --config=configs/reduced.py --experiment=NAME
"""

import logging
import os
import sys
from pathlib import Path

from absl import app, flags
from absl import logging as absl_logging
from ml_collections import config_flags

from ifs_jax.errors import InputError, printable

_CONFIG = config_flags.DEFINE_config_file("config", None, "The settings, such as configs/semi.py.")
_WORKDIR = flags.DEFINE_string("workdir", None, "Where the run is kept. The default is runs/ and the config's name.")
_MODE = flags.DEFINE_enum("mode", "train", ["train", "data", "eval"], "What to do.")
_EXPERIMENT = flags.DEFINE_string(
    "experiment",
    None,
    "Instead of one run: encoders, decoders, latent_space, data_size, photographs, challenging or all.",
)
_COORDINATOR = flags.DEFINE_string("coordinator", None, "To train on several processes: HOST:PORT of process 0.")
_PROCESSES = flags.DEFINE_integer("processes", None, "How many there are. Slurm and Open MPI supply it.", lower_bound=1)
_PROCESS = flags.DEFINE_integer("process", None, "Which this one is, from 0. They supply it too.", lower_bound=0)
flags.mark_flag_as_required("config")

_KEYS_IN_WORKDIR_NAME = ("model.encoder", "model.sequence_decoder", "model.paradigm")


def parse_flags(argv: list[str]) -> list[str]:
    try:
        return app.parse_flags_with_usage(argv)
    except (AttributeError, KeyError, OSError) as error:
        sys.exit(f"error: {error}")


def default_workdir() -> Path:
    """Each architecture has its own, so that choosing one takes one flag."""
    flag = flags.FLAGS["config"]
    overrides = config_flags.get_override_values(flag)
    choices = [overrides[key] for key in _KEYS_IN_WORKDIR_NAME if key in overrides]
    parts = [Path(config_flags.get_config_filename(flag)).stem, *choices, *["experiments"] * bool(_EXPERIMENT.value)]
    return Path("runs") / "-".join(parts)


def start(workdir: Path) -> None:
    # Imported late, so that --help and mistakes in flags answer at once.
    from ifs_jax.backend import set_up_training
    from ifs_jax.devices import join_processes

    set_up_training()
    if _COORDINATOR.value:
        join_processes(_COORDINATOR.value, _PROCESSES.value, _PROCESS.value)
    if _EXPERIMENT.value:
        from ifs_jax.experiments import run_experiments

        run_experiments(_EXPERIMENT.value, _CONFIG.value, workdir)
    else:
        from ifs_jax.training.run import run

        run(_CONFIG.value, workdir, _MODE.value)


def main(argv: list[str]) -> None:
    if len(argv) > 1:
        raise app.UsageError(f"unexpected argument {argv[1]!r}")
    if _EXPERIMENT.value and (_COORDINATOR.value or _MODE.value != "train"):
        raise app.UsageError("--experiment takes neither --mode nor --coordinator")
    if not _COORDINATOR.value and (_PROCESSES.present or _PROCESS.present):
        raise app.UsageError("--processes and --process need --coordinator")
    # Hides TensorFlow's warnings that batches wait for slow steps. JAX would set its own level if it came first.
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    absl_logging.set_verbosity(absl_logging.WARNING)
    logging.getLogger("ifs_jax").setLevel(logging.INFO)
    try:
        start(Path(_WORKDIR.value or default_workdir()))
    except InputError as error:
        sys.exit(f"error: {printable(str(error))}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    app.run(main, flags_parser=parse_flags)
