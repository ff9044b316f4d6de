"""One drawing, saved in the ways that people save it, gets one answer."""

import dataclasses
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

import ifs_jax
from ifs_jax.cli import main

PLANT = ifs_jax.load("Plant with side shoots")
GREY = (
    dataclasses.replace(PLANT, iterations=3, rotation=60, line_width=0.004)
    .recoloured(["black"])
    .picture(400)
    .convert("L")
)


def oriented(code, undoing):
    exif = Image.Exif()
    exif[0x0112] = code
    return GREY.transpose(undoing), {"exif": exif}


def in_alpha(level):
    return Image.merge("LA", (Image.new("L", GREY.size, level), ImageOps.invert(GREY))).convert("RGBA"), {}


FORMS = {
    "photo.JPG": (GREY.convert("RGB"), {}),
    "print.jpeg": (GREY.convert("CMYK"), {"quality": 90}),
    "print.tif": (GREY.convert("CMYK"), {}),
    "lossy.webp": (GREY, {}),
    "palette.gif": (GREY.quantize(16), {"transparency": 0}),
    "plain.bmp": (GREY, {}),
    "deep.tiff": (Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257), {}),
    "black alpha.png": in_alpha(0),
    "white alpha.png": in_alpha(255),
    "turned.jpg": oriented(6, Image.Transpose.ROTATE_90),
    "mirrored.png": oriented(2, Image.Transpose.FLIP_LEFT_RIGHT),
    "encadré (1).png": (ImageOps.expand(ImageOps.expand(GREY, 30, 255), 12, 90), {}),
    "huge.png": (GREY.resize((3001, 3001)), {}),
}


@pytest.mark.parametrize("name", FORMS)
def test_the_same_answer(tmp_path, name):
    picture, options = FORMS[name]
    picture.save(tmp_path / name, **options)
    answer = ifs_jax.infer(tmp_path / name)
    system = answer.system
    assert (answer.verdict, system.rules, system.iterations, system.mirror) == ("match", PLANT.rules, 3, False)
    assert system.rotation == pytest.approx(60, abs=1) and system.angle == pytest.approx(PLANT.angle, abs=0.5)
    assert name != "huge.png" or answer.region == (0, 0, 3001, 3001)


def test_a_name_too_long_for_the_system_gets_one_line(capsys):
    assert main(["infer", "a" * 300 + ".png"]) == main(["render", "bush", f"--out={'a' * 300}.json"]) == 1
    assert capsys.readouterr().err.count("too long") == 2


def test_a_name_that_the_output_cannot_hold_is_escaped(tmp_path):
    command = [Path(sys.executable).with_name("ifs-jax"), "render", "bush", f"--out={tmp_path}/é.json"]
    result = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, check=True)
    assert b"\\xe9.json" in result.stdout and (tmp_path / "é.json").exists()


@pytest.mark.slow
def test_nowhere_to_keep_caches_costs_only_time(tmp_path):
    # Not even root can make a folder below a file.
    (file := tmp_path / "file").touch()
    program = (
        "import sys; from numba.core import caching; caching.CacheImpl._locator_classes.clear();"
        "from ifs_jax.cli import main; sys.exit(main(sys.argv[1:]))"
    )
    command = [sys.executable, "-c", program, "infer", Path(__file__).parent.parent / "examples/julia.png"]
    result = subprocess.run(
        command, env=os.environ | {"IFS_JAX_CACHE": str(file / "cache")}, capture_output=True, text=True
    )
    assert ": match" in result.stdout and result.stderr.count("\n") == 1, result.stderr


def test_a_picture_gets_the_very_same_answer_again():
    first, second = (ifs_jax.infer(Path(__file__).parent.parent / "examples/fern.png") for _ in range(2))
    assert (first.system, first.score) == (second.system, second.score)
