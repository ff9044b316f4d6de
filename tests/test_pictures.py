import base64
import gzip

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from ifs_jax.errors import InputError
from ifs_jax.pictures.files import picture_files, read_picture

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


def left_is_red(picture):
    left, right = np.asarray(picture.resize((4, 1)), int)[0, [0, 3]]
    return abs(left - (255, 0, 0)).max() < 30 and abs(right - (255, 255, 255)).max() < 30


def flag():
    picture = Image.new("RGB", (64, 32), "white")
    picture.paste("red", (0, 0, 32, 32))
    return picture


def svg(body, size='width="80mm" height="40mm"'):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f'<svg {spaces} {size} viewBox="0 0 2 1">{body}</svg>'.encode()


@pytest.mark.parametrize("name", ["a.heic", "a.jp2", "a.pdf", "a.svg", "a.SVGZ"])
def test_phone_and_document_formats_are_found_and_read(tmp_path, name):
    path, drawing = tmp_path / name, svg('<rect width="1" height="1" fill="red"/>')
    if "svg" in name.lower():
        path.write_bytes(drawing if name == "a.svg" else gzip.compress(drawing))
    else:
        (pillow_heif.from_pillow(flag()) if "heic" in name else flag()).save(path)
    picture = read_picture(path)
    assert picture_files(tmp_path) == [path] and picture.width == 2 * picture.height and left_is_red(picture)
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(InputError, match=f"{name} is (cut short|not a picture)"):
        read_picture(path)


@pytest.mark.parametrize(
    "template",
    [
        '<image width="2" height="1" href="{}"/>',
        '<image width="2" height="1" xlink:href="{}"/>',
        '<filter id="f"><feImage href="{}"/></filter><rect width="2" height="1" fill="white" filter="url(#f)"/>',
    ],
)
def test_an_svg_shows_what_it_holds_and_loads_no_other_file(tmp_path, monkeypatch, template, caplog):
    def shown(target):
        (tmp_path / "a.svg").write_bytes(svg(template.format(target)))
        return read_picture(tmp_path / "a.svg")

    def embedded(kind, content):
        return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"

    monkeypatch.chdir(tmp_path)
    flag().save(other := tmp_path / "other.png")
    assert left_is_red(shown(embedded("png", other.read_bytes()))) and not caplog.text
    for target in (other, "other.png", embedded("svg+xml", svg(template.format(other)))):
        assert len(shown(target).getcolors()) == 1
    assert "links to other pictures" in caplog.text


@pytest.mark.parametrize(
    ("name", "remark"),
    [
        *((f"a.{ending}", "the last of its 3 frames") for ending in ("gif", "png", "webp")),
        ("a.tif", "3 pictures; only number 1"),
        ("a.pdf", "3 pages; only the first"),
    ],
)
def test_an_animation_gives_its_last_frame_and_a_document_its_first_page(tmp_path, name, remark, caplog):
    frames = [Image.new("RGB", (64, 32), "blue"), Image.new("RGB", (64, 32), "green"), flag()]
    first, *others = frames if "last" in remark else frames[::-1]
    first.save(tmp_path / name, save_all=True, append_images=others)
    assert left_is_red(read_picture(tmp_path / name)) and remark in caplog.text


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_deep_colour_is_read_however_few_of_its_bits_are_used(tmp_path, name, bits):
    colours = np.dstack([GREYS, 255 - GREYS, GREYS // 2])
    cv2.imwrite(tmp_path / name, (colours[..., ::-1] * ((2**bits - 1) / 255)).round().astype(np.uint16))
    np.testing.assert_array_equal(read_picture(tmp_path / name), colours)
