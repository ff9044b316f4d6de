import json

import numpy as np
import pytest
from PIL import Image

import ifs_jax
from ifs_jax.cli import main
from ifs_jax.pictures.edges import edge_picture


@pytest.mark.parametrize("width", [200, 2000])
def test_edges_are_steps_not_shading_at_any_resolution(width):
    levels = np.linspace(40, 80, width) + 120 * (np.arange(width) >= width // 2)
    edges = edge_picture(Image.fromarray(np.tile(levels, (width // 2, 1)).astype(np.uint8)))
    row = np.asarray(edges)[width // 4, :, 0]
    assert edges.size == (width, width // 2) and row.max() > 200
    assert abs(np.flatnonzero(row > 20) / width - 0.5).max() < 0.02


def test_a_blank_photograph_has_no_answer_and_edges_are_no_julia_set():
    blank = Image.new("RGB", (64, 64), "skyblue")
    assert ifs_jax.infer(blank, edges=True).verdict == "none"
    with pytest.raises(ifs_jax.InputError, match="L-system"):
        ifs_jax.infer(blank, edges=True, family="julia")


def test_with_edges_a_shaded_picture_is_read_as_an_lsystem(tmp_path, capsys):
    ifs_jax.render(ifs_jax.Julia(-0.8 + 0.156j, 30, 0.7), 256).save(tmp_path / "shaded.png")
    assert main(["infer", str(tmp_path / "shaded.png"), "--edges", "--effort=none", "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["system"]["family"], answer["verdict"]) == ("lsystem", "approximate")


def test_grain_does_not_cover_the_edge_picture():
    levels = np.random.default_rng(0).normal(100, 8, (256, 256)) + 100 * (np.arange(256) >= 128)
    edges = np.asarray(edge_picture(Image.fromarray(levels.astype(np.uint8))))[..., 0]
    assert edges[:, 124:132].max(1).min() > 100 and (edges[:, :120] > 0).mean() < 0.05
