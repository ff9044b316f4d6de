import itertools

import numpy as np
import pytest
from PIL import Image, ImageSequence

import ifs_jax
from ifs_jax import InputError, load
from ifs_jax.cli import main
from ifs_jax.variations.animation import film

NAMES = ["Douady rabbit", "Mandelbrot set", "Koch snowflake", "Barnsley fern"]


@pytest.mark.parametrize("name", NAMES)
def test_variations_differ_and_follow_the_seed(name):
    system, others = load(name), ifs_jax.vary(name, 4)
    pictures = [np.asarray(each.preview(96), float) for each in (system, *others)]
    assert len(others) == 4 and all(picture.std() > 10 for picture in pictures)
    assert all(abs(first - second).mean() > 0.5 for first, second in itertools.combinations(pictures, 2))
    assert others[:1] == ifs_jax.vary(name, 1) != ifs_jax.vary(name, 1, seed=1)


def test_the_amount_says_how_far_they_stray():
    near, far = ([abs(each.c - 1j) for each in ifs_jax.vary(1j, 4, amount=amount)] for amount in (0.2, 2))
    assert max(near) < 0.02 < min(far) and max(far) < 0.2


@pytest.mark.parametrize("kind", ["growth", "zoom", "sweep"])
@pytest.mark.parametrize("name", NAMES)
def test_an_animation_moves_and_never_goes_blank_at_the_end(tmp_path, name, kind):
    ifs_jax.animate(name, tmp_path / "a.gif", kind, size=64, frames=5)
    frames = [np.asarray(frame.convert("L")) for frame in ImageSequence.Iterator(Image.open(tmp_path / "a.gif"))]
    assert len(frames) >= 4 and frames[-1].std() > 10 and (frames[0] != frames[2]).mean() > 0.02


def test_films_go_where_they_are_told():
    koch = load("Koch curve")
    assert [each.iterations for each in film(koch, "growth", 40).systems] == [0, 1, 2, 3, 4]
    assert [each.angle for each in film(koch, "sweep", 3, sweep="angle:60:90").systems] == pytest.approx([60, 75, 90])
    assert film(load(1j), "sweep", 2, sweep="c:-1:0.3-0.1i").systems[-1].c == pytest.approx(0.3 - 0.1j)
    assert film(koch, "zoom", 3, 9, (0.2, 0.5)).systems[-1] == koch.zoomed(9, (0.2, 0.5))
    for sweep, cause in (("c:0:1", "this system has angle"), ("angle:60", "NAME:FROM:TO")):
        with pytest.raises(InputError, match=cause):
            film(koch, "sweep", 3, sweep=sweep)


def test_one_command_saves_sheet_systems_and_animation_and_overwrites_nothing(tmp_path):
    for seed in (0, 1):
        assert main(["vary", "Bush", f"--out={tmp_path}", "--count=2", "--size=64", f"--seed={seed}"]) == 0
    endings = ("01.json", "02.json", "growth.gif", "sheet.png")
    assert {file.name for file in tmp_path.iterdir()} == {f"{s}.{e}" for s in ("Bush", "Bush-2") for e in endings}
    assert load(tmp_path / "Bush.02.json") == ifs_jax.vary("Bush", 2)[1]
