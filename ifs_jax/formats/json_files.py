"""Reading JSON that people may have edited, with one-line errors."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ifs_jax.errors import InputError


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
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{source}: not valid JSON: {error}") from error
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from error
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def read_json(path: Path) -> Any:
    # Given bytes, json finds the encoding itself, byte-order marks included.
    return json.loads(path.read_bytes())
