"""Reading files that people may have edited, and writing whole ones, with one-line errors."""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import ValidationError

from ifs_jax.errors import InputError

MAX_FILE_BYTES = 64 << 20
_PICTURE_ENDINGS = """.png .apng .jpg .jpeg .jpe .jfif .jp2 .j2k .jpf .jpx .webp .avif .heic .heif .hif .gif .bmp
    .tif .tiff .ppm .pgm .pbm .pnm .tga .pcx .psd .qoi .ico .svg .svgz .pdf"""
PICTURE_ENDINGS = frozenset(_PICTURE_ENDINGS.split())


@contextlib.contextmanager
def blaming(source: Path | str) -> Iterator[None]:
    """Turns whatever goes wrong while reading `source` into an InputError that names it."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(str(part) for part in first["loc"])
        cause = "unknown field" if first["type"] == "unexpected_keyword_argument" else first["msg"]
        raise InputError(": ".join(filter(None, [str(source), field, cause.removeprefix("Value error, ")]))) from error
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from error
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def contents_of(folder: Path) -> list[Path]:
    """Everything in and below the folder, by name, except what is hidden and the folders that were entered."""
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path for path in paths if not any(part.startswith(".") for part in path.relative_to(folder).parts))


def files_in(folder: Path, endings: Collection[str]) -> list[Path]:
    """The files in and below the folder that have one of these endings, in any case."""
    return [path for path in contents_of(folder) if path.suffix.lower() in endings and not path.is_dir()]


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"is larger than {MAX_FILE_BYTES >> 20} MB")
    return content.decode(json.detect_encoding(content), "replace")


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from error


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    for key, value in pairs:
        if value is not fields[key] and value != fields[key]:
            raise InputError(f"{key[:40]!r} is given twice, with different values")
    return fields


def read_json(path: Path) -> Any:
    return parse_json(read_text(path))


def json_values(text: str) -> list[Any]:
    """One value, the values of a list, or one from each line, as `infer --json` prints them."""
    if not text.strip():
        raise InputError("is empty")
    # Typeset text has other minus signs.
    text = text.replace("\N{MINUS SIGN}", "-")
    lines = list(filter(None, map(str.strip, text.split("\n"))))
    if len(lines) > 1 and all(line[0] + line[-1] == "{}" for line in lines):
        return list(map(parse_json, lines))
    content = parse_json(text)
    return content if isinstance(content, list) else [content]


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the path's place only once it is whole. It keeps the old one's mode, and links to it."""
    with blaming(path):
        path = Path(os.path.realpath(path))
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise InputError("is read-only" if path.is_file() else "is not an ordinary file")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as drafts:
            with open(draft := Path(drafts) / "draft", "w+b") as file:
                yield file
            if path.exists():
                shutil.copymode(path, draft)
            os.replace(draft, path)
