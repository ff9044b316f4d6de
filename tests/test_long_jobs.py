"""Work that takes long shows its progress, and work that cannot fit is refused before it starts."""

import types

import psutil
import pytest

import ifs_jax
from ifs_jax import InputError, Julia, progress
from ifs_jax.cli import main


def test_a_deep_render_reports_progress_even_at_a_small_size():
    shares = []
    Julia(2, 100_000).picture(600, 1, shares.append)
    assert len(shares) > 3 and shares == sorted(shares) and shares[-1] == 1


@pytest.mark.parametrize(
    "command", ["render i --out=a.png --size=500 --colours=ice", "vary i --out=a --count=1 --size=16"]
)
def test_a_bar_appears_only_once_a_job_has_taken_a_while(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 1e6)
    assert main(command.split()) == 0 and capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    assert main(command.split()) == 0
    assert f"{'a.png' if 'render' in command else 'sweep.gif'}: 100%" in capsys.readouterr().err


def test_what_cannot_fit_in_memory_is_refused_and_leaves_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: types.SimpleNamespace(available=1e9))
    with pytest.raises(InputError, match=r"1\.3 GB of memory, and 1\.0 GB are free"):
        ifs_jax.save(1j, tmp_path / "a.png", 16_384)
    with pytest.raises(InputError, match="300 frames of 2048 px would take"):
        ifs_jax.animate(1j, tmp_path / "a.webp", "sweep", size=2048, frames=300)
    assert main(["vary", "i", f"--out={tmp_path}/a", "--size=2048", "--frames=300"]) == 1
    assert "GB of memory" in capsys.readouterr().err and not list(tmp_path.iterdir())
