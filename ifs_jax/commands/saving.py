"""What `infer --out` leaves in its folder. Nothing is overwritten: a name that is taken gets a number."""

import logging
from pathlib import Path

from PIL import Image

from ifs_jax.errors import InputError, printable
from ifs_jax.file_names import claim
from ifs_jax.formats.files import blaming, replacing
from ifs_jax.formats.writing import write
from ifs_jax.inference.answer import Answer
from ifs_jax.reports.comparison import panels, side_by_side
from ifs_jax.reports.page import Page

COMPARISON_ENDING = ".comparison.png"


class Results:
    def __init__(self, folder: Path) -> None:
        self._folder, self._page = folder, Page()
        with blaming(folder):
            folder.mkdir(parents=True, exist_ok=True)

    def add_error(self, path: Path, error: InputError) -> None:
        self._page.add_error(str(path), str(error))

    def add(self, path: Path, picture: Image.Image, answer: Answer) -> None:
        if answer.system is None:
            self._page.add_blank(str(path), picture)
            return
        shown = panels(picture.crop(answer.region), answer.system)
        with blaming(self._folder):
            stem = claim(self._folder, path.stem, (".json", COMPARISON_ENDING))
        write(answer.system, self._folder / f"{stem}.json")
        with replacing(self._folder / f"{stem}{COMPARISON_ENDING}") as file:
            side_by_side(shown).save(file, "PNG", compress_level=2)
        self._page.add(str(path), answer, answer.system, shown, stem)

    def write_page(self) -> None:
        if not self._page.rows:
            return
        with blaming(self._folder):
            path = self._folder / f"{claim(self._folder, 'report', ['.html'])}.html"
        with replacing(path) as file:
            file.writelines(part.encode() for part in self._page.html())
        logging.getLogger(__name__).info("Report: %s", printable(str(path)))
