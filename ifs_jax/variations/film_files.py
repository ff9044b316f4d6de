"""An animation as a GIF, WebP or PNG file."""

import math
from pathlib import Path

import numpy as np
from PIL import Image

from ifs_jax.errors import InputError
from ifs_jax.families.base import Film
from ifs_jax.formats.files import replacing
from ifs_jax.memory import check_room
from ifs_jax.parallel import watched_map
from ifs_jax.progress import Progress, unwatched
from ifs_jax.systems import System
from ifs_jax.systems.fields import frame_shape

MAX_FRAME_SIZE = 2048
# Pillow holds every frame until the file is whole. These are the bytes for a pixel that is drawn, and for one shown.
_PIXEL_BYTES = {".gif": (1, 2), ".webp": (4, 2), ".png": (4, 4)}
# In milliseconds: a frame of a smooth motion, the most for one of a few stages, and the pause on the last.
_FRAME, _STAGE, _PAUSE = 60, 600, 1500


def check_size(size: int) -> None:
    if not 1 <= size <= MAX_FRAME_SIZE:
        raise InputError(f"the size must be from 1 to {MAX_FRAME_SIZE:,} pixels, not {size:,}")


def check_film(film: Film, ending: str, size: int) -> None:
    """Refuses a film that cannot be written, before any frame is drawn."""
    if ending not in _PIXEL_BYTES:
        raise InputError(f"an animation is saved as {', '.join(_PIXEL_BYTES)}, not as {ending!r}")
    check_size(size)
    drawn, shown = _PIXEL_BYTES[ending]
    pixels = len(film.systems) * math.prod(frame_shape(size, film.systems[0].aspect))
    check_room(pixels * (drawn + shown * (1 + film.is_mirrored)), f"{len(film.systems)} frames of {size} px")


def write_film(film: Film, path: Path, size: int, progress: Progress = unwatched) -> None:
    check_film(film, ending := path.suffix.lower(), size)

    def frame(system: System) -> Image.Image:
        picture = system.preview(size)
        if ending != ".gif":
            return picture
        # Median cut keeps up to 256 colours exactly, and is slow on more.
        return picture.quantize(method=Image.Quantize.MEDIANCUT if picture.getcolors() else Image.Quantize.FASTOCTREE)

    pictures = watched_map(frame, film.systems, progress)
    pictures += pictures[-2:0:-1] * film.is_mirrored
    is_smooth = film.is_mirrored or film.is_circular
    times = [_FRAME if is_smooth else int(np.clip(3000 / len(pictures), _FRAME, _STAGE))] * len(pictures)
    times[-1] = _FRAME if is_smooth else _PAUSE
    with replacing(path) as file:
        kind = Image.registered_extensions()[ending]
        pictures[0].save(file, kind, save_all=True, append_images=pictures[1:], duration=times, loop=0)
