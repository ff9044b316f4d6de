"""The project's own system file: one JSON object."""

import functools
import json
from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter

from ifs_jax.errors import InputError
from ifs_jax.families import family_named
from ifs_jax.systems import System

VERSION = 1
_adapter: Callable[[type], TypeAdapter] = functools.cache(TypeAdapter)


def system_to_dict(system: System) -> dict[str, Any]:
    return {"family": system.family} | _adapter(type(system)).dump_python(system, mode="json", exclude_none=True)


def system_from_dict(fields: Any) -> System:
    """Takes a system, or a line of `infer --json` that holds one."""
    if isinstance(fields, dict) and {"system", "picture"} & set(fields):
        fields = fields.get("system")
    if not isinstance(fields, dict):
        raise InputError("holds no system")
    fields = dict(fields)
    if (version := fields.pop("version", VERSION)) not in (VERSION, str(VERSION)):
        raise InputError(f"has format version {version!r}, and this release reads version {VERSION}")
    return _adapter(family_named(fields.get("family")).system).validate_python(fields)


def system_text(system: System) -> str:
    fields = {"version": VERSION} | system_to_dict(system)
    lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"
