"""A system to a file of any format, chosen by its ending."""

import logging
from pathlib import Path
from typing import Any

from PIL import Image

from ifs_jax.errors import InputError, printable
from ifs_jax.families import family_named
from ifs_jax.formats.exports import Export
from ifs_jax.formats.files import replacing
from ifs_jax.formats.pngs import write_png
from ifs_jax.formats.system_files import system_text
from ifs_jax.progress import Progress, unwatched
from ifs_jax.systems import System
from ifs_jax.systems.fields import USUAL_SIZE

_SYSTEM_FILE = Export("ifs-jax", lambda system, *_: system_text(system))
_SETTINGS: dict[str | None, dict[str, Any]] = {"JPEG": {"quality": 95}, "WEBP": {"quality": 95}}
_log = logging.getLogger(__name__)


def exports(system: System) -> dict[str, Export]:
    """By their endings, the text formats in which the system can be written."""
    return {".json": _SYSTEM_FILE, **family_named(system.family).exports}


def write(
    system: System, path: Path, size: int | None = None, samples: int | None = None, progress: Progress = unwatched
) -> None:
    """An entry in the file is named after the file. What was at the path is replaced."""
    ending = path.suffix.lower()
    export = exports(system).get(ending)
    if size is not None and export and not export.has_size:
        _log.warning("%s: the size is not used, since a %s file has none", printable(str(path)), ending)
    size = USUAL_SIZE if size is None else size
    picture_format = Image.registered_extensions().get(ending)
    if not export and picture_format not in Image.SAVE:
        choices = ", ".join([".png", *exports(system)])
        raise InputError(f"a system of family {system.family} cannot be saved as {ending or path.name}; try {choices}")
    if export:
        text = export.write(system, path.stem, size)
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
