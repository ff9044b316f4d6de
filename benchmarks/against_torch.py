"""Compares the encoders with torchvision's and timm's, and LPIPS with the lpips package.

    pip install torch torchvision timm lpips
    python -m benchmarks.against_torch

It also prints PyTorch's results on seeded weights, which tests/test_pretrained.py holds.
"""

import tempfile
from pathlib import Path
from typing import Any

import jax
import lpips
import numpy as np
import timm
import torch
import torchvision
from huggingface_hub import hf_hub_download
from jaxtyping import Float, UInt8
from safetensors.torch import load_file, save_file

from benchmarks.seeded_weights import fingerprint, seeded_pictures, seeded_tensor
from configs import semi
from ifs_jax.data.drawing import draw_example
from ifs_jax.evaluation.perceptual import load_lpips
from ifs_jax.families.escape_time.system import Julia
from ifs_jax.families.lsystem.catalogue import own_grammars
from ifs_jax.models.autoencoder import AutoEncoder, variable_shapes
from ifs_jax.models.encoders import ENCODERS
from ifs_jax.models.pretrained import imagenet_variables
from ifs_jax.models.spec import ModelSpec
from ifs_jax.systems import System

Pictures = UInt8[np.ndarray, "batch size size 3"]
Features = Float[np.ndarray, "batch row column channel"]


def torch_encoder(name: str) -> torch.nn.Module:
    if name == "vit":
        return timm.create_model("vit_base_patch16_224", dynamic_img_size=True)
    return torchvision.models.get_model(name)


def torch_features(name: str, model: Any, pictures: Pictures) -> Features:
    config = timm.get_pretrained_cfg(ENCODERS[name].repository.removeprefix("timm/"))
    x = torch.tensor(pictures, dtype=next(model.parameters()).dtype).permute(0, 3, 1, 2) / 255
    x = torchvision.transforms.Normalize(config.mean, config.std)(x)
    if name == "vit":
        side = pictures.shape[1] // 16
        return model.forward_features(x)[:, 1:].unflatten(1, (side, side)).numpy()
    trunk = torch.nn.Sequential(*list(model.children())[:-2]) if name == "resnet50" else model.features
    return trunk(x).relu().permute(0, 2, 3, 1).numpy()


def our_features(name: str, file: Path, pictures: Pictures, train: bool, dtype: str) -> Features:
    spec = ModelSpec(**semi.get_config().model.to_dict() | {"encoder": name})
    shapes = {collection: heads["f"] for collection, heads in variable_shapes(spec).items() if "f" in heads}
    variables = {collection: {"f": tree} for collection, tree in imagenet_variables(name, str(file), shapes).items()}
    model = AutoEncoder(spec, dtype)
    with jax.enable_x64(dtype == "float64"), jax.default_matmul_precision("float32"):
        encode = jax.jit(lambda v, x: model.apply(v, x, train, method="encode", mutable="batch_stats")[0])
        return np.asarray(encode(*jax.tree.map(lambda leaf: leaf.astype(dtype), (variables, pictures))))


def load(model: torch.nn.Module, file: Path) -> None:
    """The ImageNet classifiers differ in name between libraries, and are not used."""
    missing = model.load_state_dict(load_file(file), strict=False).missing_keys
    assert all(key.startswith(("classifier", "fc", "head")) for key in missing), missing


def compare_encoder(name: str, pictures: Pictures, seeded: Path) -> None:
    model = torch_encoder(name).eval()
    state = {key: value for key, value in model.state_dict().items() if value.ndim and "classifier" not in key}
    save_file({key: torch.tensor(seeded_tensor(key, tuple(value.shape))) for key, value in state.items()}, seeded)
    load(model, seeded)
    print(name, "on seeded weights:", fingerprint(torch_features(name, model, seeded_pictures(64))))
    try:
        file, kind = Path(hf_hub_download(ENCODERS[name].repository, "model.safetensors")), "ImageNet"
    except OSError:
        file, kind = seeded, "seeded random"
    load(model, file)
    # Double precision shows what is a difference of architecture and what is rounding.
    for dtype, train in (("float32", False), ("float64", False), ("float64", True)):
        theirs = torch_features(name, model.to(getattr(torch, dtype)).train(train), pictures)
        difference = abs(theirs - our_features(name, file, pictures, train, dtype)).max()
        print(f"{name}, {kind} weights, {dtype}, {train=}: differs by {difference:.1e} of {abs(theirs).max():.1f}")


def torch_lpips(backbone: Path, first: Pictures, second: Pictures) -> Float[np.ndarray, " batch"]:
    metric = lpips.LPIPS(net="vgg", pnet_rand=True, verbose=False)
    weights = load_file(backbone)
    metric.net.load_state_dict({key: weights["features." + key.partition(".")[2]] for key in metric.net.state_dict()})
    return metric(*(torch.tensor(each).permute(0, 3, 1, 2) / 127.5 - 1 for each in (first, second))).numpy().ravel()


def main() -> None:
    torch.set_grad_enabled(False)
    systems: list[System] = [Julia(-0.8 + 0.156j, 30, 0.7), Julia(-0.75 + 0.2j, 25, 0.7)]
    systems += [own_grammars()[0].at(angle, own_grammars()[0].iteration_counts[2]) for angle in (60, 65)]
    pictures = np.stack([np.asarray(draw_example(system, 256)) for system in systems])
    with tempfile.TemporaryDirectory() as folder:
        for name in ("vgg16", "resnet50", "densenet161", "vit"):
            compare_encoder(name, pictures, Path(folder) / name)
        print("LPIPS on seeded weights:", torch_lpips(Path(folder) / "vgg16", *seeded_pictures(64)[:, None]))
    settings = semi.get_config().eval
    settings.lpips_size = 256
    metric, others = load_lpips(settings), np.roll(pictures, 1, 0)
    assert metric
    ours = np.array([metric(*pair) for pair in zip(pictures, others, strict=True)])
    theirs = torch_lpips(Path(hf_hub_download(ENCODERS["vgg16"].repository, "model.safetensors")), pictures, others)
    print(f"LPIPS {ours.round(4)} differs by {abs(ours - theirs).max():.1e}")


if __name__ == "__main__":
    main()
