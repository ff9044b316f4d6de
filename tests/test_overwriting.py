"""Nothing is lost that the user did not mean to replace."""

import json
import os
from pathlib import Path

import pytest
from PIL import Image

from ifs_jax import InputError, animate, load, save
from ifs_jax.cli import main

JULIA = '{"family": "julia", "c": [0, 1]}'
LIBRARIES = {
    "garden.l": ("Bush", "Elm {\nAngle 6\nAxiom F\n}\nBroken {\n}\n"),
    "maps.IFS": ("Barnsley fern", "a {\n.5 0 0 .5 0 0 1\n}\nb (3D) {\n}\n"),
    "views.par": ("Dendrite", "a {\n type=mandel\n}\nb {\n type=julia\n}\n"),
    "pack.flame": ("Barnsley fern", "<flames><flame></flame><flame></flame></flames>"),
    "list.json": ("Bush", f"[{JULIA}, {JULIA}]"),
    "lines.json": ("Bush", f"{JULIA}\n{JULIA}\n"),
    "mistyped.json": ("Bush", f"[{JULIA}, {JULIA},]"),
}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_name_that_was_not_typed_replaces_nothing(capsys):
    Path("pics").mkdir()
    Path("pics/julia.json").write_text(JULIA)
    Path("pics/julia.png").write_text("mine")
    Path("pics/JULIA-2.PNG").write_text("mine too")
    Path("pics/julia-3.png").symlink_to("elsewhere.png")
    assert main(["render", "pics/julia.json", "--out=pics", "--size=16"]) == 0
    assert main(["render", "pics/julia.json", "--out=pics", "--format=json"]) == 0
    assert capsys.readouterr().out.split() == ["pics/julia-4.png", "pics/julia-2.json"]
    assert Path("pics/julia.png").read_text() == "mine" and not Path("pics/elsewhere.png").exists()
    assert load("pics/julia-4.png").c == 1j


@pytest.mark.parametrize("name", LIBRARIES)
def test_a_file_of_several_entries_is_replaced_only_by_force(name, capsys):
    system, text = LIBRARIES[name]
    Path(name).write_text(text)
    assert main(["render", system, f"--out={name}"]) == 1
    assert "holds 2 entries" in capsys.readouterr().err
    with pytest.raises(InputError, match="holds 2 entries"):
        save(load(system), name)
    assert Path(name).read_text() == text
    assert main(["render", "--force", system, f"--out={name}"]) == 0
    replaced = Path(name).read_text()
    Path(name).write_text(text)
    save(system, name, force=True)
    assert Path(name).read_text() == replaced != text
    # Now it holds one.
    save(system, name)


def test_the_file_being_read_is_kept():
    save("Koch curve", "koch.png", 16)
    Path("link.png").symlink_to("koch.png")
    for write in (save, animate):
        with pytest.raises(InputError, match="the file being read"):
            write("koch.png", "link.png")
    assert Image.open("koch.png").size == (16, 16)


def test_replacing_keeps_the_mode_and_follows_a_link():
    Path("real.json").write_text(JULIA)
    Path("real.json").chmod(0o640)
    Path("link.json").symlink_to("real.json")
    save("Bush", "link.json")
    assert Path("link.json").is_symlink() and json.loads(Path("real.json").read_text())["name"] == "Bush"
    assert Path("real.json").stat().st_mode & 0o777 == 0o640


def test_what_is_no_ordinary_file_is_not_replaced():
    os.mkfifo("pipe.json")
    with pytest.raises(InputError, match="not an ordinary file"):
        save("Bush", "pipe.json")
    assert Path("pipe.json").is_fifo()
