"""Names for the files that commands write."""

import itertools
import re
from collections.abc import Callable, Iterable
from pathlib import Path

# File systems take 255, and endings need room.
_MOST_BYTES = 200
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def safe_stem(name: str) -> str:
    """One visible file name on any system, whatever an entry is called."""
    stem = re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]|^\.', "_", name) or "_"
    return "_" * bool(_DEVICE.match(stem)) + stem


def numbered(stem: str, is_taken: Callable[[str], bool]) -> str:
    """The stem, or the first of stem-2, stem-3, ... that is free."""
    stem = stem.encode(errors="replace")[:_MOST_BYTES].decode(errors="ignore")
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if not is_taken(name))


def claim(folder: Path, stem: str, endings: Iterable[str]) -> str:
    """A stem that is free with each ending. Its first file is made at once, so that no other run takes it."""
    first, *others = endings

    def is_taken(name: str) -> bool:
        if any((folder / f"{name}{ending}").exists() for ending in others):
            return True
        try:
            (folder / f"{name}{first}").touch(exist_ok=False)
        except FileExistsError:
            return True
        return False

    folder.mkdir(parents=True, exist_ok=True)
    return numbered(stem, is_taken)
