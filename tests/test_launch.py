import csv
import json
import logging
import shutil

import numpy as np
import pytest

pytest.importorskip("tensorflow")

from launching import launch, logged_losses
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import ifs_jax
from ifs_jax.backend import keep_compilations
from ifs_jax.errors import InputError
from ifs_jax.formats.checkpoints import Checkpoints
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
    keep_compilations()
    return folder / "run"


def test_training_ends_with_every_metric(workdir):
    metrics = json.loads((workdir / "metrics.json").read_text())
    assert {"mae_c_real", "mae_c_imag", "mae_iterations", "mae_zoom", "ssim"} <= set(metrics["julia"])
    assert {"bleu4", "rouge1", "rougeL", "ssim"} <= set(metrics["lsystem"])
    assert {"chamfer", "exact_count", "ssim"} <= set(metrics["affine"])
    assert np.isfinite([value for family in metrics.values() for value in family.values()]).all()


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


def test_tensorboard_has_losses_metrics_and_pictures(workdir):
    tags = set(EventAccumulator(str(workdir / "tensorboard")).Reload().Tags()["tensors"])
    assert {"train/sequence", "train/julia", "train/reconstruction", "validation_lsystem/bleu4"} <= tags
    assert {"reconstructions", "input_and_redrawing/julia", "input_and_redrawing/lsystem"} <= tags
    assert {"train/affine", "validation/affine", "validation_affine/chamfer", "input_and_redrawing/affine"} <= tags


def test_eval_takes_the_model_from_the_run(workdir, smoke_config, tmp_path):
    shutil.copytree(workdir / "checkpoints", tmp_path / "checkpoints")
    smoke_config.data.folder, smoke_config.eval.refined_pictures = str(workdir / "data"), 0
    smoke_config.model.decoder_width = 99
    run(smoke_config, tmp_path, "eval")
    assert (tmp_path / "metrics.json").read_text() == (workdir / "metrics.json").read_text()


def test_an_interrupted_run_resumes_to_the_same_weights(workdir, smoke_config, tmp_path, monkeypatch, caplog):
    smoke_config.data.folder, smoke_config.eval.refined_pictures = str(workdir / "data"), 0
    save = Checkpoints.save

    def save_and_stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoints, "save", save_and_stop)
        run(smoke_config, tmp_path)
    # Any run now counts as taking days.
    monkeypatch.setattr(loop, "_DAY", 1e-9)
    with caplog.at_level(logging.INFO, "ifs_jax"):
        run(smoke_config, tmp_path)
    assert "Resuming from step 20" in caplog.text and "configs/small.py" in caplog.text
    resumed, unbroken = (
        load_network(folder).variables["params"]["g2"]["Dense_0"]["kernel"] for folder in (tmp_path, workdir)
    )
    np.testing.assert_allclose(resumed, unbroken, atol=1e-6)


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


def test_a_run_with_another_model_is_refused(workdir, smoke_config):
    smoke_config.model.decoder_width = 16
    with pytest.raises(InputError, match="other model settings"):
        run(smoke_config, workdir)


def test_infer_uses_a_runs_checkpoint(workdir):
    picture = ifs_jax.render(ifs_jax.Julia(0.3 + 0.5j, 20, 0.8), 128)
    own, exported, shipped = (
        ifs_jax.infer(picture, effort="none", family="julia", checkpoint=source).system.c
        for source in (workdir, workdir / "network.safetensors", None)
    )
    assert abs(own - exported) < 0.01 < abs(own - shipped)


def test_the_best_and_the_latest_checkpoints_are_kept(tmp_path):
    with Checkpoints(tmp_path) as checkpoints:
        for step, loss in enumerate([3.0, 1.0, 2.0, 4.0], 1):
            checkpoints.save(step, {}, {"w": np.full(1, loss)}, {"m": np.zeros(1)}, loss)
    with Checkpoints(tmp_path, read_only=True) as checkpoints:
        assert (checkpoints.best_step(), checkpoints.latest_step()) == (2, 4)
    assert sorted(path.name for path in (tmp_path / "checkpoints").iterdir()) == ["2", "4"]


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
