import json
from pathlib import Path

import pytest
from PIL import Image

from ifs_jax import Julia, load
from ifs_jax.cli import main


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    entries = {"../up": 4, "Twin": 5, "twin": 6, "Bad": 2}
    Path("a.l").write_text("".join(f"{name} {{\nAngle {n}\nAxiom F\nF=F+F-F\n}}\n" for name, n in entries.items()))
    Image.new("L", (9, 9)).save("photo.png")


def test_a_folder_gets_every_entry_that_can_be_drawn(capsys):
    assert main(["render", "a.l", "--out=all", "--size=32"]) == 1
    assert sorted(file.name for file in Path("all").iterdir()) == ["Twin.png", "_._up.png", "twin-2.png"]
    assert capsys.readouterr().err.startswith("error: a.l, line 16, Bad: Angle is")
    assert load("all/twin-2.png").angle == 60
    assert main(["render", "a.l", "--list"]) == 0
    assert capsys.readouterr().out.split() == ["../up", "Twin", "twin"]


@pytest.mark.parametrize("words", [["-0.8+0.156i"], ["-0.8", "+", "0.156i"], ["--c", "-0.8+0.156i"], ["c=-.8,.156"]])
def test_c_may_begin_with_a_minus(words):
    assert main(["render", "--out", "a.json", *words, "--iterations", "9"]) == 0
    assert load("a.json") == Julia(-0.8 + 0.156j, 9)


def test_flags_make_the_system_that_is_saved():
    typed = ["--axiom", "-F", "--rule", "F -> F+F--F+F", "--angle", "60", "--colours=ff0000,rgb(0, 0, 255)"]
    assert main(["render", *typed, "--iterations=2", "--zoom=2", "--at=0.25,0.5", "--out=a.png", "--size=32"]) == 0
    system = load("a.png")
    assert (system.axiom, system.iterations, system.gradient, system.centre) == ("-F", 2, ("#ff0000", "#0000ff"), 0.5)


def test_a_close_up_is_aimed_at_a_point_of_the_plane_and_an_empty_one_is_remarked_on(caplog):
    assert main(["render", "mandelbrot", "--zoom=1000", "--centre", "-0.7436,0.1318", "--out=a.png", "--size=64"]) == 0
    assert load("a.png").centre == pytest.approx(-0.7436 + 0.1318j) and not caplog.text
    assert main(["render", "mandelbrot", "--zoom=1000", "--at=0.7,0.5", "--out=a.png", "--size=64"]) == 0
    assert "a.png is one flat colour" in caplog.text


def test_the_size_is_used_or_said_not_to_be(caplog):
    assert main(["render", "Barnsley fern", "--out=a.flame", "--size=300"]) == 0
    assert 'size="300 300" center="0 0" scale="150"' in Path("a.flame").read_text() and not caplog.text
    assert main(["render", "Barnsley fern", "--out=a.ifs", "--size=300"]) == 0
    assert "the size is not used" in caplog.text


@pytest.mark.parametrize("name", ["Dendrite", "Bush", "Barnsley fern"])
@pytest.mark.parametrize("colours", ["Fire", "red", "ff0000, rgb(0, 0, 255)"])
def test_python_takes_the_colours_that_the_command_line_does(name, colours):
    assert main(["render", name, f"--colours={colours}", "--out=a.json"]) == 0
    assert load("a.json") == load(name).recoloured(colours) == load(name).recoloured([colours]) != load(name)


def test_each_line_of_infers_output_is_an_entry():
    lines = [{"picture": "x/one.jpg", "system": {"family": "julia", "c": [0, 1]}}, {"picture": "two.png", "error": ""}]
    Path("lines.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert main(["render", "lines.jsonl", "--out=all", "--format=par"]) == 1
    assert [file.name for file in Path("all").iterdir()] == ["one.par"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.l --out=b.png", "holds 4 entries; choose one with --entry"),
        ("a.l --entry=twine --out=b.png", "did you mean 'Twin'"),
        ("a.l --entry=twin --out=a.l", "would be lost"),
        ("a.l --entry=twin --out=b.png --iterations=80", "strokes; the limit"),
        ("a.l --out=b --size=0", "size must be"),
        ("photo.png --out=b.png", "photo.png: is a picture that carries no system"),
        ("bush --out=b.txt", "cannot be saved as .txt"),
        ("bush --out=b.png --zoom=nan", "zoom must be"),
        ("bush --out=b.png --zoom=2 --at=300,200", "shares of the width"),
        ("mandelbrot --out=b.png --zoom=1000 --at=-0.7436,0.1318", "is given as --centre"),
        ("bush --out=b.png --centre=i", "takes no --centre"),
        ("bush --out=b.png --colours=blurple", "not a colour"),
        ("bush --out=a.l/b.png", "a.l/b.png: "),
        ("i --out=b.png --angle=5", "takes no --angle"),
        ("--axiom=F] --angle=5 --out=b.png", "nothing to restore"),
        ("--axiom=F --out=b.png", "needs --angle"),
        ("--out=b.png", "give one system"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(capsys, arguments, cause):
    before = {file: file.read_bytes() for file in Path().iterdir()}
    assert main(["render", *arguments.split()]) == 1
    error = capsys.readouterr().err
    assert cause in error and error.count("\n") == 1
    assert {file: file.read_bytes() for file in Path().iterdir()} == before
