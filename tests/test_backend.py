"""What programs set up for a GPU, and what the library leaves alone."""

import ctypes
import os
import platform
from unittest import mock

import jax
import pytest

from ifs_jax import backend
from ifs_jax.devices import join_processes
from ifs_jax.errors import InputError

PREALLOCATE, DETERMINISTIC = "XLA_PYTHON_CLIENT_PREALLOCATE", "--xla_gpu_deterministic_ops"


@pytest.fixture
def host(monkeypatch, tmp_path):
    """Stands in for all that is process-wide. It has a GPU once its `driver` exists."""
    values = {"jax_default_matmul_precision": None, "jax_platforms": None}
    config = mock.Mock(values=values, update=values.__setitem__)
    host = mock.Mock(config=config, driver=tmp_path / "driver")
    monkeypatch.setattr(backend, "jax", host)
    monkeypatch.setattr(backend, "_GPU_DRIVERS", [host.driver])
    monkeypatch.setattr(ctypes, "CDLL", lambda _: host)
    monkeypatch.setattr(platform, "libc_ver", lambda: ("glibc", ""))
    with mock.patch.dict(os.environ, {"IFS_JAX_CACHE": str(tmp_path)}, clear=True):
        yield host


@pytest.mark.parametrize("set_up", [backend.set_up_program, backend.set_up_training])
@pytest.mark.parametrize(
    ("own", "preallocates"), [({}, False), ({PREALLOCATE: "true"}, True), ({"XLA_CLIENT_MEM_FRACTION": ".4"}, True)]
)
def test_a_gpus_memory_is_taken_as_needed_unless_the_user_says_otherwise(host, set_up, own, preallocates):
    from jaxlib.xla_client import generate_pjrt_gpu_plugin_options

    os.environ.update(own)
    set_up()
    assert generate_pjrt_gpu_plugin_options().get("preallocate", True) == preallocates


@pytest.mark.parametrize(
    ("own", "flags"),
    [
        ("", f"{DETERMINISTIC}=true"),
        ("--xla_dump_to=here", f"{DETERMINISTIC}=true --xla_dump_to=here"),
        (f"{DETERMINISTIC}=false", f"{DETERMINISTIC}=false"),
        ("flags.txt", "flags.txt"),
    ],
)
def test_training_is_deterministic_and_keeps_the_users_flags(host, own, flags):
    os.environ["XLA_FLAGS"] = own
    backend.set_up_training()
    assert os.environ["XLA_FLAGS"] == flags


@pytest.mark.parametrize(("own", "precision"), [(None, "float32"), ("tensorfloat32", "tensorfloat32")])
def test_training_multiplies_in_float32_unless_the_user_says_otherwise(host, own, precision):
    host.config.update("jax_default_matmul_precision", own)
    backend.set_up_training()
    assert host.config.values["jax_default_matmul_precision"] == precision


@pytest.mark.parametrize(
    ("has_gpu", "platforms", "is_kept"), [(False, None, True), (True, None, False), (True, "cpu", True)]
)
def test_freed_memory_is_kept_only_for_training_on_a_cpu(host, has_gpu, platforms, is_kept):
    if has_gpu:
        host.driver.touch()
    host.config.update("jax_platforms", platforms)
    backend.set_up_training()
    assert host.mallopt.called == is_kept


def test_jax_chooses_where_the_coordinator_listens(monkeypatch):
    monkeypatch.setattr(jax.distributed, "initialize", initialize := mock.Mock())
    join_processes("localhost:1234", 2, 0)
    initialize.assert_called_once_with("localhost:1234", 2, 0)
    with pytest.raises(InputError, match="must be HOST:PORT"):
        join_processes("localhost", 2, 0)
