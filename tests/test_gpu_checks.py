"""`python -m benchmarks.gpu`, on a CPU."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest
from launching import ROOT

from benchmarks.gpu import Measurement, at_most, renderer, run_part
from benchmarks.gpu.__main__ import PARTS
from benchmarks.gpu.trainer import finite, identical


def run_checks(folder, *arguments):
    (folder / "tensorflow.py").write_text("raise ImportError('TensorFlow is blocked')")
    environment = os.environ | {"PYTHONPATH": str(folder), "JAX_PLATFORMS": "cpu"}
    command = [sys.executable, "-m", "benchmarks.gpu", *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_every_check_passes_without_tensorflow(tmp_path):
    result = run_checks(tmp_path, "--small")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "| Device | 1 x cpu" in result.stdout and all(f"All of `{part}`" in result.stdout for part in PARTS)


@pytest.mark.slow
def test_a_cpu_does_not_pass_for_a_gpu(tmp_path):
    result = run_checks(tmp_path)
    assert result.returncode == 1 and "found no GPU" in result.stderr


def test_a_failed_check_fails_its_part_once_the_rest_has_run(monkeypatch, capsys):
    monkeypatch.setattr(
        renderer, "measurements", lambda small: [at_most("Error", math.nan, 1), Measurement("Time", "1 s")]
    )
    with pytest.raises(SystemExit) as ending:
        run_part("renderer", True)
    assert ending.value.code and capsys.readouterr().out == "| Error | nan (at most 1) | **no** |\n| Time | 1 s |  |\n"


def test_one_bit_and_one_infinity_are_noticed():
    ones = np.ones(3, np.float32)
    assert identical("", [ones], [ones.copy()]).passes and not identical("", [ones], [np.nextafter(ones, 2)]).passes
    assert finite("", [ones]).passes and not finite("", [ones], {"loss": math.inf}).passes
