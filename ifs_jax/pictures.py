"""Picture files to upright RGB pixels."""

import warnings
from pathlib import Path

import numpy as np
from jaxtyping import Shaped
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from ifs_jax.errors import InputError
from ifs_jax.formats.files import files_in

# The largest picture that `render` makes.
MAX_PIXELS = 16_384**2
ENDINGS = frozenset(".png .jpg .jpeg .jfif .webp .avif .gif .bmp .tif .tiff .ppm .pgm .pbm .pnm .tga".split())  # noqa: SIM905


def picture_files(folder: Path) -> list[Path]:
    return files_in(folder, ENDINGS)


def read_picture(path: Path) -> Image.Image:
    # Pillow refuses twice its own setting, which a phone's largest photograph passes.
    Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS // 2)
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            return to_rgb(picture)
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} has more than {MAX_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path} is {'not a picture' if path.stat().st_size else 'empty'}") from error
    except Exception as error:
        # Pillow's readers raise whatever a damaged file runs them into.
        if reason := getattr(error, "strerror", None):
            raise InputError(f"{path} cannot be read: {reason}") from error
        raise InputError(f"{path} is cut short or damaged: {error}") from error


def to_rgb(picture: Image.Image) -> Image.Image:
    """It may be the picture itself, since a copy of a huge one takes as long as decoding it."""
    picture.load()
    if picture.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        picture = ImageOps.exif_transpose(picture)
    if picture.mode[0] in "IF":
        # Pillow clips deep greys to 8 bits instead of scaling them.
        picture = from_array(np.asarray(picture))
    if not picture.has_transparency_data:
        return picture if picture.mode == "RGB" else picture.convert("RGB")
    picture = picture.convert("RGBA")
    alpha = picture.getchannel("A")
    # The backdrop contrasts with what is drawn, so that white ink on nothing stays visible.
    brightness = np.array(picture.convert("L").histogram(alpha))
    backdrop = Image.new("RGB", picture.size, "black" if brightness[160:].sum() > brightness[:160].sum() else "white")
    backdrop.paste(picture, mask=alpha)
    return backdrop


def from_array(array: Shaped[np.ndarray, "height width *channel"]) -> Image.Image:
    """Bytes are taken as they are; any other numbers are spread over the range of a byte."""
    if array.ndim not in (2, 3) or array.shape[2:] not in ((), (3,), (4,)) or array.size == 0:
        raise InputError(f"a picture has the shape (height, width), or that with 3 or 4 channels, not {array.shape}")
    if array.dtype != np.uint8:
        levels = np.nan_to_num(array.astype(np.float32), posinf=0, neginf=0)
        array = ((levels - levels.min()) * (255 / (np.ptp(levels) or 1))).round().astype(np.uint8)
    return Image.fromarray(array)
