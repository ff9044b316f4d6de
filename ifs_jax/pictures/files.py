"""Picture files to upright RGB pixels."""

import logging
import warnings
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from jaxtyping import Shaped
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from ifs_jax.errors import InputError, cause_of, printable
from ifs_jax.formats.files import PICTURE_ENDINGS, files_in
from ifs_jax.pictures.vector import RASTERISERS

# The largest picture that `render` makes.
MAX_PIXELS = 16_384**2
# In these, several frames are an animation. In the others they are pages, layers or thumbnails.
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")
# An animation's last frame is built on all the others.
_MOST_ANIMATED_PIXELS = 16 * MAX_PIXELS
_log = logging.getLogger(__name__)


def picture_files(folder: Path) -> list[Path]:
    return files_in(folder, PICTURE_ENDINGS)


def read_picture(path: Path) -> Image.Image:
    # A phone's largest photograph passes Pillow's own limit.
    Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS and max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
    pillow_heif.register_heif_opener()
    try:
        with warnings.catch_warnings(action="ignore"):
            rasterise = RASTERISERS.get(path.suffix.lower())
            picture, remark = rasterise(path) if rasterise else _decoded(path)
    except InputError as error:
        raise InputError(f"{path} {error}") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} has more than {MAX_PIXELS:,} pixels") from error
    except Exception as error:
        # The readers raise whatever a damaged file runs them into.
        if reason := getattr(error, "strerror", None):
            raise InputError(f"{path} cannot be read: {reason}") from error
        if isinstance(error, UnidentifiedImageError) or not path.stat().st_size:
            raise InputError(f"{path} is {'not a picture' if path.stat().st_size else 'empty'}") from error
        raise InputError(f"{path} is cut short or damaged: {cause_of(error)}") from error
    if remark:
        _log.warning("%s %s", printable(str(path)), remark)
    return to_rgb(picture) if rasterise else picture


def _decoded(path: Path) -> tuple[Image.Image, str]:
    """The picture in RGB, and what was left out of it."""
    with Image.open(path) as picture:
        if picture.width * picture.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        frames, remark = getattr(picture, "n_frames", 1), ""
        if frames > 1 and picture.format in _ANIMATED:
            if frames * picture.width * picture.height > _MOST_ANIMATED_PIXELS:
                raise InputError(f"has more than {_MOST_ANIMATED_PIXELS:,} pixels in its {frames:,} frames")
            picture.seek(frames - 1)
            remark = f"is an animation; the last of its {frames} frames is read"
        elif frames > 1 and picture.format in ("TIFF", "HEIF"):
            remark = f"holds {frames} pictures; only number {picture.tell() + 1} is read"
        is_deep_colour = picture.mode[0] not in "IF" and any(";16" in str(tile.args) for tile in picture.tile)
        upright = to_rgb(picture)
        if is_deep_colour and np.max(upright.getextrema()) < 16:
            # Pillow keeps only the high byte of a colour, which holds little of a 10- or 12-bit picture.
            deep = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
            upright = from_array(np.asarray(deep)[..., ::-1])
        return upright, remark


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
