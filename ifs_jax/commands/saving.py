"""What `infer --out` leaves in its folder. Nothing is overwritten: a name that is taken gets a number."""

import logging
from pathlib import Path

from PIL import Image

from ifs_jax.errors import InputError, printable
from ifs_jax.file_names import Folder
from ifs_jax.formats.files import replacing
from ifs_jax.formats.writing import write
from ifs_jax.inference.answer import Answer
from ifs_jax.reports.comparison import panels, side_by_side
from ifs_jax.reports.page import Report

COMPARISON_ENDING = ".comparison.png"


class Results:
    def __init__(self, folder: Path) -> None:
        self._folder, self._page = Folder(folder), Report()

    def add_error(self, path: Path, error: InputError) -> None:
        self._page.add_error(str(path), str(error))

    def add(self, path: Path, picture: Image.Image, answer: Answer) -> None:
        if answer.system is None:
            self._page.add_none(str(path), answer, picture)
            return
        shown = panels(picture.crop(answer.region), answer.system)
        with self._folder.claim(path.stem, (".json", COMPARISON_ENDING)) as stem:
            write(answer.system, self._folder.path / f"{stem}.json")
            with replacing(self._folder.path / f"{stem}{COMPARISON_ENDING}") as file:
                side_by_side(shown).save(file, "PNG", compress_level=2)
        self._page.add(str(path), answer, answer.system, shown, stem)

    def write_page(self) -> None:
        if not self._page.rows:
            return
        with (
            self._folder.claim("report", [".html"]) as stem,
            replacing(path := self._folder.path / f"{stem}.html") as file,
        ):
            file.writelines(part.encode() for part in self._page.html())
        logging.getLogger(__name__).info("Report: %s", printable(str(path)))
