import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image

EXAMPLES = Path(__file__).parent.parent / "examples"


def ifs_jax(*arguments):
    return subprocess.run([Path(sys.executable).parent / "ifs-jax", *arguments], capture_output=True, text=True)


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


def test_a_bad_picture_costs_only_its_own_answer_and_equal_names_are_both_saved(tmp_path):
    (tmp_path / "broken.png").write_text("not a picture")
    shutil.copy(EXAMPLES / "plant.png", tmp_path)
    out = tmp_path / "out"
    result = ifs_jax("infer", tmp_path, EXAMPLES / "plant.png", "--json", f"--out={out}")
    broken, first, second = map(json.loads, result.stdout.splitlines())
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert broken["error"].endswith("broken.png is not a picture")
    assert first["verdict"] == "match" and first["system"] == second["system"]
    assert sorted(file.name for file in out.glob("*.json")) == ["plant-2.json", "plant.json"]
