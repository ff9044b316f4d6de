import json
import math

import pytest

pytest.importorskip("tensorflow")

from launching import launch, logged_losses

from ifs_jax.models.encoders import densenet
from ifs_jax.training.run import run

pytestmark = pytest.mark.slow

# Each source then has one batch of eight training pictures.
ONE_BATCH = {
    "data.julia_count": 11,
    "data.lsystem_set": "challenging",
    "data.challenging_count": 10,
    "data.unlabelled_count": 8,
    "model.image_size": 32,
    "model.max_tokens": 44,
    "model.decoder_width": 64,
    "model.affine_shares": 0,
    "model.dropout": 0.0,
    "model.transformer_layers": 1,
    "train.epochs": 1,
    "train.g2_epochs": 0,
    "train.steps_per_epoch": 300,
    "train.cosine_decay": False,
    "train.learning_rate.g1": 0.01,
    "train.learning_rate.g2": 0.01,
    "eval.refined_pictures": 0,
}


@pytest.mark.parametrize(
    ("encoder", "decoder"), [("resnet50", "transformer"), ("vgg16", "lstm"), ("vit", "transformer")]
)
def test_chosen_by_flag_it_overfits_one_batch_and_is_evaluated(encoder, decoder, tmp_path):
    settings = ONE_BATCH | {"model.encoder": encoder, "model.sequence_decoder": decoder}
    status, log = launch(*(f"--config.{key}={value}" for key, value in settings.items()), cwd=tmp_path)
    assert status == 0, log
    assert_overfitted(tmp_path / "runs" / f"smoke-{encoder}-{decoder}")


def test_so_does_a_shallow_densenet(smoke_config, tmp_path, monkeypatch):
    # All 78 layers take minutes to compile. test_pretrained.py checks them against PyTorch.
    monkeypatch.setattr(densenet, "_BLOCK_LAYERS", (2, 3, 4, 3))
    smoke_config.update_from_flattened_dict(ONE_BATCH | {"model.encoder": "densenet161", "model.encoder_width": 1 / 7})
    run(smoke_config, tmp_path)
    assert_overfitted(tmp_path)


def assert_overfitted(workdir):
    losses = logged_losses(workdir)
    # A decoder that ignored the pictures could get no lower than log(8) a caption.
    assert min(losses["sequence"]) < math.log(8) / ONE_BATCH["model.max_tokens"]
    assert min(losses["julia"]) < 0.03 * losses["julia"][0]
    assert min(losses["reconstruction"]) < 0.1 * losses["reconstruction"][0]
    assert json.loads((workdir / "metrics.json").read_text())["lsystem"]["rouge1"] > 50
