"""A system to a file of any format, chosen by its ending."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from ifs_jax.errors import InputError, printable
from ifs_jax.formats import flame_files, svg_files
from ifs_jax.formats.files import replacing
from ifs_jax.formats.fractint import ifs_files, l_writing, par_files
from ifs_jax.formats.pngs import write_png
from ifs_jax.formats.system_files import system_text
from ifs_jax.progress import Progress, unwatched
from ifs_jax.systems import System
from ifs_jax.systems.fields import USUAL_SIZE


class TextFormat(NamedTuple):
    families: tuple[str, ...]
    # From the system, a name for it, and the picture's size.
    write: Callable[[Any, str, int], str]


TEXT_FORMATS = {
    ".json": TextFormat(("julia", "mandelbrot", "lsystem", "affine"), lambda system, *_: system_text(system)),
    ".par": TextFormat(("julia", "mandelbrot"), lambda system, name, _: par_files.to_text(system, name)),
    ".l": TextFormat(("lsystem",), lambda system, name, _: l_writing.to_text(system, name)),
    ".svg": TextFormat(("lsystem",), svg_files.to_text),
    ".ifs": TextFormat(("affine",), lambda system, name, _: ifs_files.to_text(system, name)),
    ".flame": TextFormat(("affine",), flame_files.to_text),
}
_SETTINGS: dict[str | None, dict[str, Any]] = {"JPEG": {"quality": 95}, "WEBP": {"quality": 95}}
_SIZELESS = (".json", ".par", ".l", ".ifs")
_log = logging.getLogger(__name__)


def text_endings(system: System) -> list[str]:
    return [ending for ending, kind in TEXT_FORMATS.items() if system.family in kind.families]


def write(
    system: System, path: Path, size: int | None = None, samples: int | None = None, progress: Progress = unwatched
) -> None:
    """An entry in the file is named after the file. What was at the path is replaced."""
    ending = path.suffix.lower()
    if size is not None and ending in _SIZELESS:
        _log.warning("%s: the size is not used, since a %s file has none", printable(str(path)), ending)
    size = USUAL_SIZE if size is None else size
    picture_format = Image.registered_extensions().get(ending)
    if ending not in text_endings(system) and picture_format not in Image.SAVE:
        choices = ", ".join([".png", *text_endings(system)])
        raise InputError(f"a system of family {system.family} cannot be saved as {ending or path.name}; try {choices}")
    if ending in TEXT_FORMATS:
        text = TEXT_FORMATS[ending].write(system, path.stem, size)
        with replacing(path) as file:
            file.write(text.encode())
        return
    picture = system.picture(size, samples, progress)
    if size > 1 and picture.getcolors(1):
        _log.warning(
            "%s is one flat colour: the view misses the figure, or needs more iterations", printable(str(path))
        )
    with replacing(path) as file:
        if picture_format == "PNG":
            write_png(picture, system_text(system), file)
            return
        try:
            picture.save(file, picture_format, **_SETTINGS.get(picture_format, {}))
        except ValueError as error:
            raise InputError(f"cannot be saved as {ending}: {error}") from error
