"""Reading files that people may have edited, and writing whole ones, with one-line errors."""

import contextlib
import json
import os
import tempfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import ValidationError

from ifs_jax.errors import InputError

MAX_FILE_BYTES = 64 << 20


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


def files_in(folder: Path, endings: Collection[str]) -> list[Path]:
    """Those in and below the folder with these endings in any case, by name. What is hidden is left out."""
    files = (file for file in folder.rglob("*") if file.suffix.lower() in endings and not file.is_dir())
    return sorted(file for file in files if not any(part.startswith(".") for part in file.relative_to(folder).parts))


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"is larger than {MAX_FILE_BYTES >> 20} MB")
    return content.decode(json.detect_encoding(content), "replace")


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from error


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
    """A file that takes the path's place only once it is whole."""
    with blaming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as drafts:
            with open(draft := Path(drafts) / "draft", "w+b") as file:
                yield file
            os.replace(draft, path)
