"""The JAX backend in use, how programs set it up, and where this machine keeps what it has compiled and indexed."""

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
# The drivers of NVIDIA's GPUs, of AMD's, and of any under WSL.
_GPU_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")
_MEMORY_FRACTIONS = {"XLA_CLIENT_MEM_FRACTION", "XLA_PYTHON_CLIENT_MEM_FRACTION"}
_DETERMINISTIC = "--xla_gpu_deterministic_ops"


def cache_folder() -> Path:
    return Path(os.environ.get("IFS_JAX_CACHE") or platformdirs.user_cache_dir("ifs-jax"))


def set_up_program() -> None:
    """For programs, not libraries, before any use of a device. It changes those settings that the user has not made."""
    if not _MEMORY_FRACTIONS & os.environ.keys():
        # Otherwise the first process takes 75% of a GPU, and leaves no room for a second.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        # Without a writable cache, the only loss is time.
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
        jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "xla"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)


def set_up_training() -> None:
    """`set_up_program` for programs that train, whose results must repeat to the bit and be true float32."""
    set_up_program()
    flags = os.environ.get("XLA_FLAGS", "").strip()
    # XLA takes anything that is not a flag for the name of a file of flags.
    if _DETERMINISTIC not in flags and flags[:2] in ("", "--"):
        os.environ["XLA_FLAGS"] = f"{_DETERMINISTIC}=true {flags}".strip()
    if jax.config.values["jax_default_matmul_precision"] is None:
        # A GPU would round the factors to TensorFloat-32, which has three digits.
        jax.config.update("jax_default_matmul_precision", "float32")
    # JAX cannot be asked for its backend: that starts its threads, and mallopt then has no effect on them.
    if jax.config.values["jax_platforms"] == "cpu" or not any(map(os.path.exists, _GPU_DRIVERS)):
        _keep_freed_memory()


def _keep_freed_memory() -> None:
    """On a CPU, each step would give gigabytes back to the system and fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        for setting in (_ONE_ARENA, _NO_MAPPING, _NO_TRIMMING):
            ctypes.CDLL(None).mallopt(*setting)


def log_backend() -> None:
    devices = jax.devices()
    logging.getLogger(__name__).info(
        "JAX backend: %s (%d x %s)", jax.default_backend(), len(devices), devices[0].device_kind
    )
