"""Data parallelism through launch.py, on virtual CPU devices and on processes that talk over loopback."""

import os
import shutil
import socket
import subprocess
import sys

import jax
import pytest

pytest.importorskip("tensorflow")

from launching import ROOT, launch, logged_losses, start_launch

from ifs_jax.errors import InputError
from ifs_jax.training.fit import fit

SETTINGS = ["steps_per_epoch=4", "g2_epochs=0", "affine_epochs=0", "log_every=1", "cosine_decay=False"]
FLAGS = [*(f"--config.train.{setting}" for setting in SETTINGS), "--config.eval.refined_pictures=0"]


def on_cpus(count):
    return {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(count), "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}


@pytest.fixture
def coordinator(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    # JAX would listen on every interface.
    monkeypatch.setenv("JAX_COORDINATOR_BIND_ADDRESS", address)
    return address


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    return [*FLAGS, f"--config.data.folder={tmp_path_factory.mktemp('data')}"]


@pytest.fixture(scope="module")
def single(flags, tmp_path_factory):
    workdir = tmp_path_factory.mktemp("single")
    status, log = launch(*flags, f"--workdir={workdir}", **on_cpus(1))
    assert status == 0, log
    return logged_losses(workdir)


def assert_follows(workdir, single, first=0):
    losses = logged_losses(workdir)
    for name in ("sequence", "julia", "reconstruction", "affine", "gradient_norm"):
        assert len(single[name]) == 8
        assert losses[name] == pytest.approx(single[name][first:], rel=5e-3)


@pytest.mark.slow
def test_four_devices_follow_one_and_so_do_two_processes_that_resume_from_them(flags, single, coordinator, tmp_path):
    status, log = launch(*flags, f"--workdir={tmp_path}", **on_cpus(4))
    assert status == 0 and "(4 x cpu)" in log, log
    assert_follows(tmp_path, single)
    for folder in ("checkpoints/8", "tensorboard"):
        shutil.rmtree(tmp_path / folder)
    (tmp_path / "metrics.json").unlink()

    shared = [*flags, f"--workdir={tmp_path}", f"--coordinator={coordinator}", "--processes=2"]
    processes = [start_launch(*shared, f"--process={index}", **on_cpus(1)) for index in range(2)]
    try:
        for process in processes:
            log = process.communicate(timeout=300)[1]
            assert process.returncode == 0 and "(2 x cpu)" in log and "Resuming from step 4" in log, log
    finally:
        for process in processes:
            process.kill()
    assert_follows(tmp_path, single, first=4)

    metrics = (tmp_path / "metrics.json").read_text()
    assert launch(*flags, f"--workdir={tmp_path}", "--mode=eval", **on_cpus(1))[0] == 0
    assert (tmp_path / "metrics.json").read_text() == metrics


@pytest.mark.slow
def test_two_processes_that_resume_at_every_step_agree_on_the_best_weights(coordinator, tmp_path):
    command = [sys.executable, ROOT / "tests/toy_training.py", tmp_path, coordinator]
    options = dict(env=os.environ | on_cpus(1) | {"PYTHONPATH": str(ROOT)}, stdout=subprocess.PIPE, text=True)
    processes = [subprocess.Popen([*command, str(index)], **options) for index in range(2)]
    try:
        assert [process.communicate(timeout=300)[0].splitlines()[-1] for process in processes] == ["18 True"] * 2
    finally:
        for process in processes:
            process.kill()


def test_a_batch_that_the_devices_cannot_share_is_refused(smoke_config, tmp_path, monkeypatch):
    monkeypatch.setattr(jax, "device_count", lambda: 3)
    with pytest.raises(InputError, match="multiple of the 3 devices"):
        fit(smoke_config, tmp_path)
