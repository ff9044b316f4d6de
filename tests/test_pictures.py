import numpy as np
import pytest
from PIL import Image

from ifs_jax.errors import InputError
from ifs_jax.pictures import picture_files, read_picture

GREYS = np.arange(256, dtype=np.uint8).reshape(8, 32)


def saved(tmp_path, picture, name="a.png", **options):
    picture.save(tmp_path / name, **options)
    return np.asarray(read_picture(tmp_path / name))[..., 0]


def test_sixteen_bits_are_scaled_not_clipped(tmp_path):
    np.testing.assert_array_equal(saved(tmp_path, Image.fromarray(GREYS.astype(np.uint16) * 257)), GREYS)


@pytest.mark.parametrize(("ink", "expected"), [(255, GREYS), (0, 255 - GREYS)])
def test_a_drawing_held_only_in_alpha_is_visible(tmp_path, ink, expected):
    picture = Image.fromarray(np.dstack([np.full_like(GREYS, ink), GREYS]))
    np.testing.assert_array_equal(saved(tmp_path, picture), expected)


def test_exif_orientation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    np.testing.assert_array_equal(saved(tmp_path, Image.fromarray(np.rot90(GREYS)), exif=exif), GREYS)


def test_unreadable_files_name_their_cause(tmp_path):
    Image.effect_noise((64, 64), 50).save(tmp_path / "whole.png")
    contents = {"empty": b"", "not a picture": b"words", "cut short": (tmp_path / "whole.png").read_bytes()[:999]}
    for cause, content in contents.items():
        (tmp_path / "bad.png").write_bytes(content)
        with pytest.raises(InputError, match=f"bad.png is {cause}"):
            read_picture(tmp_path / "bad.png")
    with pytest.raises(InputError, match="No such file"):
        read_picture(tmp_path / "missing.png")


def test_folders_give_only_their_pictures(tmp_path):
    (tmp_path / "below").mkdir()
    for name in ("b.PNG", "below/a.jpg", "notes.txt", "._b.PNG"):
        (tmp_path / name).touch()
    assert picture_files(tmp_path) == [tmp_path / "b.PNG", tmp_path / "below/a.jpg"]
