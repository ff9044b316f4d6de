"""Builds the data, trains and evaluates.

python launch.py --config=configs/semi.py [--workdir=DIR] [--mode=train|data|eval] [--config.KEY=VALUE ...]
"""

import logging
import os
import sys
from pathlib import Path

from absl import app, flags
from absl import logging as absl_logging
from ml_collections import config_flags

from ifs_jax.errors import InputError

_CONFIG = config_flags.DEFINE_config_file("config", None, "The experiment, such as configs/semi.py.")
_WORKDIR = flags.DEFINE_string("workdir", None, "Where the run is kept. The default is runs/ and the config's name.")
_MODE = flags.DEFINE_enum("mode", "train", ["train", "data", "eval"], "What to do.")
flags.mark_flag_as_required("config")


def parse_flags(argv: list[str]) -> list[str]:
    try:
        return app.parse_flags_with_usage(argv)
    except (AttributeError, KeyError, OSError) as error:
        sys.exit(f"error: {error}")


def main(argv: list[str]) -> None:
    if len(argv) > 1:
        raise app.UsageError(f"unexpected argument {argv[1]!r}")
    # Hides TensorFlow's warnings that batches wait for slow steps. JAX would set its own level if it came first.
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    # Imported late, so that --help and mistakes in flags answer at once.
    from ifs_jax.backend import keep_compilations
    from ifs_jax.training.run import run

    absl_logging.set_verbosity(absl_logging.WARNING)
    logging.getLogger("ifs_jax").setLevel(logging.INFO)
    keep_compilations()
    name = Path(config_flags.get_config_filename(flags.FLAGS["config"])).stem
    try:
        run(_CONFIG.value, Path(_WORKDIR.value or Path("runs") / name), _MODE.value)
    except InputError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    app.run(main, flags_parser=parse_flags)
