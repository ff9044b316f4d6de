"""The wheel, away from the checkout. `make install-check` goes on to new environments, which takes minutes."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PROGRAM = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[1:]))
import ifs_jax
assert "site" in ifs_jax.__file__ and not {"jax", "absl"} & set(sys.modules)
assert ifs_jax.infer("julia.png").verdict == "match"
if flags := sys.modules.get("absl.flags"):
    assert not [name for name in flags.FLAGS if "ifs_jax" in flags.FLAGS.find_module_defining_flag(name, "")]
from ifs_jax.cli import main
sys.exit(main(["infer", "julia.png", "--out=answers"]))
"""


@pytest.mark.slow
def test_the_wheel_infers_without_the_training_extras_and_imports_silently(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    shutil.copy(ROOT / "examples/julia.png", tmp_path)
    extras = " ".join(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["train"])
    # Flax itself brings absl and optax.
    absent = {
        module
        for module, owners in packages_distributions().items()
        if f" {owners[0].replace('_', '-')}>" in f" {extras}"
    }
    absent -= {"absl", "optax"}
    assert {"tensorflow", "matplotlib", "sklearn"} <= absent
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    result = subprocess.run(
        [sys.executable, "-c", PROGRAM, *absent], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("julia.png: match") and result.stderr.startswith("JAX backend")
    assert (tmp_path / "answers/report.html").stat().st_size > 10_000 and (tmp_path / "site/ifs_jax/py.typed").exists()
