"""A family that is registered from outside gets everything that the built-in ones have."""

from pathlib import Path

import pytest
from PIL import Image
from toy_family import Rings

import ifs_jax
from ifs_jax.cli import main
from ifs_jax.families import REGISTRY
from ifs_jax.inference.answer import Advance, Answer, Candidate
from ifs_jax.inference.solver import Solver


@pytest.fixture(autouse=True)
def registered(monkeypatch, tmp_path):
    monkeypatch.setitem(REGISTRY, "rings", "toy_family:RingFamily")
    monkeypatch.chdir(tmp_path)


def test_it_is_inferred_printed_saved_and_rendered(capsys):
    Rings(12).picture(200).save("target.png")
    assert main(["infer", "target.png", "--out=answers"]) == 0
    assert "match" in (printed := capsys.readouterr().out) and "\n  12 rings" in printed
    assert "12 rings" in Path("answers/report.html").read_text()
    assert main(["render", "answers/target.json", "--out=close.png", "--zoom=2", "--colours=red", "--size=50"]) == 0
    assert ifs_jax.load("close.png") == Rings(6, "red")


def test_it_is_varied_and_animated():
    ifs_jax.save(Rings(12), "rings.json")
    flags = ["--count=2", "--size=48", "--frames=4", "--animate=zoom", "--animate=sweep"]
    assert main(["vary", "rings.json", "--out=.", *flags]) == 0
    assert ifs_jax.load("rings.02.json") == ifs_jax.vary(Rings(12), 2)[1] != Rings(12)
    assert [Image.open(f"rings.{kind}.gif").n_frames for kind in ("zoom", "sweep")] == [4, 6]
    with pytest.raises(ifs_jax.InputError, match="no iterations to grow by"):
        ifs_jax.animate(Rings(12), "rings.gif", "growth")


def test_an_inference_can_be_left_at_any_event_and_taken_further():
    inference = Solver(None, family="rings").begin(Rings(12).picture(200))
    assert isinstance(next(inference.events(1)), Advance) and inference.answer().verdict == "none"
    # Too little effort to be worth a start.
    assert [event.verdict for event in inference.events(0.005)] == ["none"]
    *advances, candidate, answer = inference.events(1)
    assert [advance.share for advance in advances] == pytest.approx([count / 1000 for count in range(2, 12)])
    assert isinstance(candidate, Candidate) and isinstance(answer, Answer)
    assert candidate.system == answer.system == Rings(12) and answer.verdict == "match"
