"""The expected numbers are torchvision's, timm's and lpips's, printed by benchmarks/against_torch.py."""

import functools
import hashlib
import subprocess
import sys
import zipfile

import jax
import numpy as np
import pytest
import unoptimised
from flax.traverse_util import flatten_dict
from safetensors.numpy import save_file

pytest.importorskip("huggingface_hub")

from benchmarks.seeded_weights import fingerprint, seeded_pictures, seeded_tensor
from configs import semi
from ifs_jax.errors import InputError
from ifs_jax.models import pretrained
from ifs_jax.models.autoencoder import AutoEncoder, variable_shapes
from ifs_jax.models.spec import ModelSpec

FINGERPRINTS = {
    "vgg16": [-0.6373, -1.6171, -0.8843],
    "resnet50": [-1.8022, -1.1271, -1.0072],
    "densenet161": [-1.5606, -1.2909, 0.3603],
    "vit": [-0.5541, -1.6468, 0.0018],
}
TORCH_NAMES = {"kernel": "weight", "scale": "weight", "mean": "running_mean", "var": "running_var"}


def write_torch_weights(encoder, path):
    spec = ModelSpec(**semi.get_config().model.to_dict() | {"encoder": encoder, "paradigm": "l2"})
    shapes = {collection: heads["f"] for collection, heads in variable_shapes(spec).items() if "f" in heads}
    tensors = {}
    for (_, *layers, leaf), variable in flatten_dict(shapes).items():
        name, shape = ".".join([*layers, TORCH_NAMES.get(leaf, leaf)]), variable.shape
        if leaf == "kernel":
            shape = (shape[-1], shape[-2], *(shape[:-2] or (() if encoder == "vit" else (1, 1))))
        tensors[name] = seeded_tensor(name, shape)
    save_file(tensors, path)
    return spec, shapes


@pytest.mark.parametrize("encoder", FINGERPRINTS)
def test_loaded_weights_give_pytorchs_features(encoder, tmp_path):
    spec, shapes = write_torch_weights(encoder, tmp_path / "weights")
    loaded = pretrained.imagenet_variables(encoder, str(tmp_path / "weights"), shapes)
    (tmp_path / "weights").unlink()
    variables = {collection: {"f": tree} for collection, tree in loaded.items()}
    encode = unoptimised.jit(functools.partial(AutoEncoder(spec).apply, method="encode"))
    with jax.default_matmul_precision("float32"):
        features = np.asarray(encode(variables, seeded_pictures(64)))
    assert fingerprint(features) == pytest.approx(FINGERPRINTS[encoder], abs=3e-4)


def test_lpips_agrees_with_its_authors_package(tmp_path):
    pytest.importorskip("tensorflow")
    from ifs_jax.evaluation.perceptual import load_lpips

    write_torch_weights("vgg16", tmp_path / "weights")
    # Installing the package would bring PyTorch.
    download = ["pip", "download", "--no-deps", "--only-binary=:all:", "--dest", tmp_path, "lpips==0.1.4"]
    subprocess.run([sys.executable, "-m", *download], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        layers = wheel.extract("lpips/weights/v0.1/vgg.pth", tmp_path)
    settings = semi.get_config().eval
    settings.update(lpips_size=64, lpips_backbone=str(tmp_path / "weights"), lpips_layers=layers)
    lpips, (first, second) = load_lpips(settings), seeded_pictures(64)
    assert [lpips(first, second), lpips(first, first)] == pytest.approx([0.097914, 0], abs=1e-5)
    settings.lpips_layers = settings.lpips_backbone
    with pytest.raises(InputError, match="not lpips/weights"):
        load_lpips(settings)


def test_lpips_layers_are_cached_if_they_can_be_and_a_bad_download_is_an_input_error(tmp_path, monkeypatch):
    pytest.importorskip("tensorflow")
    from ifs_jax.evaluation import perceptual

    def fetch(cache, served="layers"):
        monkeypatch.setenv("IFS_JAX_CACHE", str(tmp_path / cache))
        monkeypatch.setattr(perceptual, "_LAYERS_URL", (tmp_path / served).as_uri())
        return [len(layer) for layer in perceptual._fetch_layers()]

    (tmp_path / "layers").write_bytes(content := bytes(8000))
    # Unlike a read-only folder, a file in the cache's place stops root too.
    (tmp_path / "unwritable").touch()
    for served, cause in [
        ("missing", "could not be downloaded"),
        ("unwritable", "not lpips/"),
        ("layers", "not lpips/"),
    ]:
        with pytest.raises(InputError, match=cause):
            fetch("cache", served)
    monkeypatch.setattr(perceptual, "_LAYERS_SHA256", hashlib.sha256(content).hexdigest())
    assert fetch("unwritable") == fetch("cache") == fetch("cache", "missing") == [64, 128, 256, 512, 512]


@pytest.mark.slow
def test_training_starts_from_the_file_and_never_silently_without_it(smoke_config, tmp_path, monkeypatch):
    pytest.importorskip("tensorflow")
    from ifs_jax.training.fit import fit

    def offline(*arguments):
        raise ConnectionError("no network")

    monkeypatch.setattr(pretrained, "hf_hub_download", offline)
    smoke_config.model.update(encoder="vgg16", encoder_width=1.0, paradigm="l2", image_size=32)
    smoke_config.train.update(epochs=1, g2_epochs=0, steps_per_epoch=1, batch_size=2, cosine_decay=False)
    save_file({"features.0.bias": np.zeros(3, "f4")}, tmp_path / "other")
    for smoke_config.train.pretrained, cause in [("hub", "no network"), (str(tmp_path / "other"), "VGG16's weights")]:
        with pytest.raises(InputError, match=f"{cause}.*pretrained=FILE, or train from scratch"):
            fit(smoke_config, tmp_path / "run")

    write_torch_weights("vgg16", tmp_path / "weights")
    smoke_config.train.pretrained, smoke_config.train.learning_rate.f = str(tmp_path / "weights"), 1e-5
    bias = fit(smoke_config, tmp_path / "run")[0].variables["params"]["f"]["features.0"]["bias"]
    np.testing.assert_allclose(bias, seeded_tensor("features.0.bias", (64,)), atol=2e-5)
