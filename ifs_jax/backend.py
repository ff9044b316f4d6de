"""The JAX backend in use, and where this machine keeps what it has compiled and indexed."""

import logging
import os
import warnings
from pathlib import Path

import jax
import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("IFS_JAX_CACHE") or platformdirs.user_cache_dir("ifs-jax"))


def set_up_program() -> None:
    """For programs, not libraries: it changes JAX's process-wide settings."""
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        # Without a writable cache, the only loss is time.
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
        jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "xla"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)


def log_backend() -> None:
    devices = jax.devices()
    logging.getLogger(__name__).info(
        "JAX backend: %s (%d x %s)", jax.default_backend(), len(devices), devices[0].device_kind
    )
