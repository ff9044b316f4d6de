"""The JAX backend in use, and where this machine keeps what it has compiled and indexed."""

import ctypes
import logging
import os
import platform
import warnings
from pathlib import Path

import jax
import platformdirs

# glibc's M_ARENA_MAX, M_MMAP_MAX and M_TRIM_THRESHOLD. Only the first arena can do without mapping.
_ONE_ARENA, _NO_MAPPING, _NO_TRIMMING = (-8, 1), (-4, 0), (-1, -1)


def cache_folder() -> Path:
    return Path(os.environ.get("IFS_JAX_CACHE") or platformdirs.user_cache_dir("ifs-jax"))


def set_up_program() -> None:
    """For programs, not libraries: it changes JAX's process-wide settings."""
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        # Without a writable cache, the only loss is time.
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
        jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "xla"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)


def keep_freed_memory() -> None:
    """For programs that train. On a CPU, each step would give gigabytes back to the system and fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        for setting in (_ONE_ARENA, _NO_MAPPING, _NO_TRIMMING):
            ctypes.CDLL(None).mallopt(*setting)


def log_backend() -> None:
    devices = jax.devices()
    logging.getLogger(__name__).info(
        "JAX backend: %s (%d x %s)", jax.default_backend(), len(devices), devices[0].device_kind
    )
