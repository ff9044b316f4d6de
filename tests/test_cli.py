import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from ifs_jax.cli import main
from ifs_jax.commands.saving import Results
from ifs_jax.inference.solver import Solver

EXAMPLES = Path(__file__).parent.parent / "examples"


def ifs_jax(*arguments):
    return subprocess.run([Path(sys.executable).parent / "ifs-jax", *arguments], capture_output=True, text=True)


@pytest.mark.slow
def test_the_demo_matches_every_example_and_render_draws_the_answer(tmp_path):
    result = ifs_jax("infer", EXAMPLES, f"--out={tmp_path}")
    assert (result.returncode, result.stdout.count(": match")) == (0, 5)
    assert (
        re.search(r"c = -0\.(4000|3999)\d* \+ 0\.(6000|5999)\d*i \(to within 0\.000", result.stdout)
        and "Gosper curve" in result.stdout
    )
    assert "Affine IFS of 4 maps" in result.stdout
    assert "JAX backend" in result.stderr
    assert Image.open(tmp_path / "julia.comparison.png").size == (3 * 600 + 16, 450)
    assert ifs_jax("render", tmp_path / "julia.json", f"--out={tmp_path / 'big'}", "--size=2000").returncode == 0
    assert Image.open(tmp_path / "big/julia.png").size == (2000, 1500)


def test_a_bad_picture_costs_only_its_own_answer_and_equal_names_are_both_saved(tmp_path, capsys):
    (tmp_path / "broken.png").write_text("not a picture")
    shutil.copy(EXAMPLES / "plant.png", tmp_path)
    out = tmp_path / "out"
    assert main(["infer", str(tmp_path), str(EXAMPLES / "plant.png"), "--json", f"--out={out}"]) == 1
    broken, first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert broken["error"].endswith("broken.png is not a picture")
    assert first["verdict"] == "match" and first["system"] == second["system"]
    assert sorted(file.name for file in out.glob("*.json")) == ["plant-2.json", "plant.json"]


@pytest.mark.parametrize(("owner", "step"), [(Solver, "solve"), (Results, "add")])
def test_a_fault_of_ours_in_one_picture_does_not_end_the_batch(tmp_path, monkeypatch, capsys, owner, step):
    original, faults = getattr(owner, step), [IndexError("out of bounds")]

    def failing_once(*arguments):
        if faults:
            raise faults.pop()
        return original(*arguments)

    monkeypatch.setattr(owner, step, failing_once)
    for name in ("a.png", "b.png"):
        Image.new("RGB", (20, 20)).save(tmp_path / name)
    assert main(["infer", str(tmp_path), f"--out={tmp_path}/out"]) == 1
    printed = capsys.readouterr()
    assert printed.err.endswith("a.png: ifs-jax failed on this picture (IndexError: out of bounds)\n")
    assert "b.png: none" in printed.out and "b.png" in (tmp_path / "out/report.html").read_text()


def test_what_a_folder_holds_beside_pictures_is_named(tmp_path, caplog):
    Image.new("RGB", (20, 20)).save(tmp_path / "a.png")
    for name in ("art.eps", ".hidden", *(f"notes{number:02}.txt" for number in range(12))):
        (tmp_path / name).touch()
    assert main(["infer", str(tmp_path)]) == 0
    assert re.search(r"passed over art\.eps, notes00\.txt, .* notes08\.txt, 3 more \.txt\n", caplog.text)
