"""Names for the files that commands write into a folder. Nobody typed them, so they replace nothing."""

import contextlib
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ifs_jax.formats.files import blaming

# File systems take 255, and endings need room.
_MOST_BYTES = 200
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def safe_stem(name: str) -> str:
    """One visible file name on any system, whatever an entry is called."""
    stem = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]|^\.', "_", name) or "_"
    return "_" * bool(_DEVICE.match(stem)) + stem


class Folder:
    """A folder for results, which hands out names that no file in it has, in any case."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with blaming(path):
            path.mkdir(parents=True, exist_ok=True)
            self._taken = {name.casefold() for name in os.listdir(path)}

    @contextlib.contextmanager
    def claim(self, stem: str, endings: Sequence[str]) -> Iterator[str]:
        """The first of stem, stem-2, ... that is free with each ending. An empty file holds it against other runs."""
        stem = stem.encode(errors="replace")[:_MOST_BYTES].decode(errors="ignore")
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        with blaming(self.path):
            name = next(name for name in names if self._take([name + ending for ending in endings]))
        try:
            yield name
        finally:
            if (first := self.path / (name + endings[0])).stat().st_size == 0:
                first.unlink()

    def _take(self, names: list[str]) -> bool:
        if any(name.casefold() in self._taken or os.path.lexists(self.path / name) for name in names):
            return False
        try:
            (self.path / names[0]).touch(exist_ok=False)
        except FileExistsError:
            return False
        self._taken.update(map(str.casefold, names))
        return True
