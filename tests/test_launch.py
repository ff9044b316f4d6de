import csv
import errno
import functools
import json
import logging
import os
import shutil
import signal
from pathlib import Path
from unittest import mock

import jax
import numpy as np
import pytest

pytest.importorskip("tensorflow")

from filelock import FileLock
from launching import launch, logged_losses
from orbax.checkpoint.path import atomicity
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import ifs_jax
from ifs_jax.backend import set_up_training
from ifs_jax.errors import InputError
from ifs_jax.experiments import run_experiments
from ifs_jax.formats.checkpoints import Checkpoints, Standing
from ifs_jax.formats.weights import read_weights, write_weights
from ifs_jax.models.loading import SHIPPED, load_network
from ifs_jax.training import loop
from ifs_jax.training.run import run


@pytest.fixture(scope="module")
def workdir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("launch")
    status, log = launch("--workdir=run", cwd=folder)
    assert status == 0, log
    assert "JAX backend" in log
    # Runs in this process then reuse what that one compiled.
    with mock.patch.dict(os.environ), jax.default_matmul_precision("float32"):
        set_up_training()
        yield folder / "run"


@pytest.mark.slow
def test_training_ends_with_every_metric(workdir):
    metrics = json.loads((workdir / "metrics.json").read_text())
    assert {"mae_c_real", "mae_c_imag", "mae_iterations", "mae_zoom", "ssim"} <= set(metrics["julia"])
    assert {"bleu4", "rouge1", "rougeL", "ssim"} <= set(metrics["lsystem"])
    assert {"chamfer", "exact_count", "ssim"} <= set(metrics["affine"])
    assert np.isfinite([value for family in metrics.values() for value in family.values()]).all()


@pytest.mark.slow
def test_the_results_table_has_the_baselines_and_the_refinement(workdir):
    with (workdir / "results.csv").open() as file:
        rows = {(row["table"], row["row"]): row for row in csv.DictReader(file)}
    for table in ("Julia sets", "L-systems"):
        assert float(rows[table, "Black picture"]["redraws"]) == 0
        assert float(rows[table, "Network with refinement"]["redraws"]) == 1
        assert all(rows[table, row]["ssim"] for row in ("Mean parameters", "Nearest training picture", "Network alone"))
    chamfer = {row: float(scores["chamfer"] or "inf") for (table, row), scores in rows.items() if "Affine" in table}
    assert (
        min(chamfer["Nearest training picture"], chamfer["Filled square"]) > 3 * chamfer["True system, sampled again"]
    )
    assert chamfer["Network with refinement"] < chamfer["Network alone"]
    assert "| Nearest training picture" in (workdir / "results.md").read_text()


@pytest.mark.slow
def test_tensorboard_has_losses_metrics_and_pictures(workdir):
    tags = set(EventAccumulator(str(workdir / "tensorboard")).Reload().Tags()["tensors"])
    assert {"train/sequence", "train/julia", "train/reconstruction", "validation_lsystem/bleu4"} <= tags
    assert {"reconstructions", "input_and_redrawing/julia", "input_and_redrawing/lsystem"} <= tags
    assert {"train/affine", "validation/affine", "validation_affine/chamfer", "input_and_redrawing/affine"} <= tags


@pytest.mark.slow
def test_eval_takes_the_model_and_the_data_from_the_run(workdir, smoke_config, tmp_path):
    shutil.copytree(workdir / "checkpoints", tmp_path / "checkpoints")
    smoke_config.data.folder, smoke_config.eval.refined_pictures = str(workdir / "data"), 0
    shutil.copy(workdir / "config.json", tmp_path)
    smoke_config.model.decoder_width, smoke_config.data.seed = 99, 5
    run(smoke_config, tmp_path, "eval")
    assert (tmp_path / "metrics.json").read_text() == (workdir / "metrics.json").read_text()


@pytest.fixture
def config(workdir, smoke_config):
    smoke_config.data.folder, smoke_config.eval.refined_pictures = str(workdir / "data"), 0
    return smoke_config


def stop_at(monkeypatch, step, stop):
    """Calls `stop` while that step's batch is fetched."""
    steps = loop._steps

    def watched(*arguments):
        for done, *rest in steps(*arguments):
            if done + 1 == step:
                stop()
            yield done, *rest

    monkeypatch.setattr(loop, "_steps", watched)


def saved_steps(workdir):
    return sorted(int(path.name) for path in (workdir / "checkpoints").iterdir())


@pytest.mark.slow
def test_a_run_that_is_stopped_again_and_again_ends_with_the_same_metrics(
    workdir, config, tmp_path, monkeypatch, caplog
):
    def fail_to_finish(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    for step, number in ((7, signal.SIGINT), (23, signal.SIGTERM)):
        # A SIGTERM would end this process once the run is saved.
        usual = signal.signal(signal.SIGTERM, signal.SIG_IGN)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            stop_at(patch, step, functools.partial(signal.raise_signal, number))
            run(config, tmp_path)
        signal.signal(signal.SIGTERM, usual)
        assert saved_steps(tmp_path)[-1] == step
    # The next checkpoint is written but never put in place, as when the disk fills or the run is killed.
    with monkeypatch.context() as patch, pytest.raises(InputError, match=r"step 40 could not be saved.*disk is full"):
        patch.setattr(atomicity.AtomicRenameTemporaryPath, "finalize", fail_to_finish)
        run(config, tmp_path)
    # Any run now counts as taking days.
    monkeypatch.setattr(loop, "_DAY", 1e-9)
    with caplog.at_level(logging.INFO, "ifs_jax"):
        run(config, tmp_path)
    assert "Resuming from step 23" in caplog.text and "configs/small.py" in caplog.text
    assert (tmp_path / "metrics.json").read_text() == (workdir / "metrics.json").read_text()


@pytest.mark.slow
def test_a_lucky_first_epoch_does_not_cost_the_run_its_later_phases(workdir, config, tmp_path, monkeypatch):
    validate, seen = loop.validate, {}

    def lucky(network, dataset, config, alone, board, step):
        seen[alone, step] = jax.tree.map(np.array, network.variables["params"])
        error = validate(network, dataset, config, alone, board, step)
        return {("", 20): 0.0, ("g2", 40): 99.0}.get((alone, step), error)

    monkeypatch.setattr(loop, "validate", lucky)
    config.train.affine_epochs = 0
    run(config, tmp_path)
    best = jax.device_get(load_network(tmp_path).variables["params"])
    np.testing.assert_equal(best, seen["", 20] | {"g2": seen["g2", 60]["g2"]})
    assert not np.array_equal(*(jax.tree.leaves(each["g2"])[0] for each in (best, seen["", 20])))


@pytest.mark.slow
def test_a_loss_that_is_not_finite_stops_the_run_and_is_never_saved(config, tmp_path, monkeypatch):
    steps = loop._steps

    def spoiled(*arguments):
        for done, alone, batch in steps(*arguments):
            yield done, alone, batch._replace(julia_parameters=batch.julia_parameters * np.nan) if done == 21 else batch

    monkeypatch.setattr(loop, "_steps", spoiled)
    with pytest.raises(InputError, match="loss is not finite at step 25"):
        run(config, tmp_path)
    assert saved_steps(tmp_path) == [20]
    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(load_network(tmp_path).variables))


def largest_file(folder):
    return max((path for path in folder.rglob("*") if path.is_file()), key=lambda path: path.stat().st_size)


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


DAMAGES = {"flipped": flip_a_bit, "cut": lambda file: file.write_bytes(file.read_bytes()[:99]), "gone": Path.unlink}


@pytest.mark.slow
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_checkpoint_is_named_and_the_one_before_is_left(workdir, tmp_path, damage):
    shutil.copytree(workdir / "checkpoints", tmp_path / "checkpoints")
    with Checkpoints(tmp_path, read_only=True) as checkpoints:
        best = tmp_path / "checkpoints" / str(checkpoints.best_step())
    DAMAGES[damage](largest_file(best / "variables"))
    with pytest.raises(InputError, match=f"^{best} is damaged: [^\n]*move it away"):
        load_network(tmp_path)
    shutil.rmtree(best)
    assert load_network(tmp_path).spec.encoder == "compact"


@pytest.mark.slow
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_shard_is_named(workdir, smoke_config, tmp_path, damage):
    shutil.copytree(workdir / "data", tmp_path / "data")
    DAMAGES[damage](largest_file(tmp_path / "data/julia"))
    with pytest.raises(InputError, match=f"^{tmp_path}/data[^\n]* shard[^\n]*remove"):
        run(smoke_config, tmp_path)


@pytest.mark.slow
def test_a_workdir_in_use_is_refused(workdir, smoke_config):
    with FileLock(workdir / "run.lock"), pytest.raises(InputError, match="in use by another run"):
        run(smoke_config, workdir)


@pytest.mark.slow
def test_a_second_stage_adds_the_affine_head_and_changes_nothing_else(workdir, smoke_config, tmp_path):
    spec, first = read_weights(workdir / "network.safetensors")
    del first["params"]["affine"], first["batch_stats"]["affine"], spec["affine_shares"]
    write_weights(tmp_path / "first", spec, first)
    smoke_config.train.update(start_from=str(tmp_path / "first"), epochs=0, g2_epochs=0)
    smoke_config.eval.refined_pictures = 0
    run(smoke_config, tmp_path)
    _, second = read_weights(tmp_path / "network.safetensors")
    del second["params"]["affine"], second["batch_stats"]["affine"]
    np.testing.assert_equal(second, first)
    losses = logged_losses(tmp_path)["affine"]
    assert losses[-1] < losses[0]
    assert [folder.name for folder in (tmp_path / "data").iterdir()] == ["affine"]
    assert list(json.loads((tmp_path / "metrics.json").read_text())) == ["affine"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("key", "value", "mode"),
    [("model.decoder_width", 16, "train"), ("train.learning_rate.f", 0.5, "train"), ("data.seed", 1, "data")],
)
def test_a_workdir_made_with_other_settings_is_refused_untouched(workdir, smoke_config, key, value, mode):
    def times():
        return {path: path.stat().st_mtime_ns for path in workdir.rglob("*") if path.name != "run.lock"}

    before = times()
    smoke_config.update_from_flattened_dict({key: value})
    with pytest.raises(InputError, match=f"other settings \\({key}="):
        run(smoke_config, workdir, mode)
    assert times() == before


@pytest.mark.slow
def test_infer_uses_a_runs_checkpoint(workdir):
    picture = ifs_jax.render(ifs_jax.Julia(0.3 + 0.5j, 20, 0.8), 128)
    own, exported, shipped = (
        ifs_jax.infer(picture, effort="none", family="julia", checkpoint=source).system.c
        for source in (workdir, workdir / "network.safetensors", None)
    )
    assert abs(own - exported) < 0.01 < abs(own - shipped)


def test_the_best_and_the_latest_two_checkpoints_are_kept(tmp_path):
    with Checkpoints(tmp_path) as checkpoints:
        for step, loss in enumerate([3.0, 1.0, 2.0, 4.0], 1):
            checkpoints.save(step, {}, {"w": np.full(1, loss)}, {"m": np.zeros(1)}, Standing(loss))
    with Checkpoints(tmp_path, read_only=True) as checkpoints:
        assert (checkpoints.best_step(), checkpoints.latest_step()) == (2, 4)
    assert sorted(path.name for path in (tmp_path / "checkpoints").iterdir()) == ["2", "3", "4"]


def test_a_checkpoint_that_the_disk_has_no_room_for_is_not_begun(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with Checkpoints(tmp_path) as checkpoints, pytest.raises(InputError, match="the disk is full"):
        checkpoints.save(1, {}, {"w": np.zeros(100)}, {"m": np.zeros(100)}, Standing(1.0))
    assert saved_steps(tmp_path) == []


@pytest.mark.slow
def test_a_misspelt_key_is_an_error(tmp_path):
    status, log = launch(f"--workdir={tmp_path}", "--config.train.epoks=3")
    assert status != 0
    assert "epoks" in log and "Traceback" not in log


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"model.encoder": "alexnet"}, "resnet50"),
        ({"model.paradigm": "l3"}, "joint"),
        ({"model.sequence_decoder": "transformer", "model.decoder_width": 20}, "8 heads"),
        ({"data.lsystem_set": "hard"}, "challenging"),
        ({"data.julia_train_count": 81}, "at most the 80"),
        ({"train.epochs": 0}, "start_from"),
        ({"train.start_from": "missing.safetensors"}, "not a weights file"),
        ({"train.start_from": str(SHIPPED)}, "image_size=96"),
        ({"train.pretrained": "hub"}, "at full width"),
        ({"eval.lpips_size": 64, "eval.lpips_backbone": "missing.safetensors"}, "lpips_size=0"),
    ],
)
def test_mistakes_in_the_config_are_named(smoke_config, tmp_path, settings, cause):
    smoke_config.update_from_flattened_dict(settings)
    with pytest.raises(InputError, match=cause):
        run(smoke_config, tmp_path)


@pytest.mark.parametrize("key", ["data.folder", "data.grammar_folder", "train.start_from", "eval.lpips_layers"])
def test_an_address_is_never_taken_for_a_local_path(smoke_config, tmp_path, monkeypatch, key):
    monkeypatch.chdir(tmp_path)
    smoke_config.update_from_flattened_dict({key: "s3://bucket/file"})
    for start in (functools.partial(run, smoke_config), functools.partial(run_experiments, "all", smoke_config)):
        with pytest.raises(InputError, match=f"^{key} must be a local path: s3:// addresses"):
            start(Path("run"))
        with pytest.raises(InputError, match=r"^--workdir must be a local path: gs:// addresses"):
            start(Path("gs://bucket/run"))
    assert not list(tmp_path.iterdir())
