"""The project's own system file: one JSON object."""

import json
from typing import Any, get_args

from pydantic import TypeAdapter

from ifs_jax.errors import InputError
from ifs_jax.systems import System

VERSION = 1
_ADAPTERS: dict[str, TypeAdapter] = {kind.family: TypeAdapter(kind) for kind in get_args(System)}


def system_to_dict(system: System) -> dict[str, Any]:
    return {"family": system.family} | _ADAPTERS[system.family].dump_python(system, mode="json", exclude_none=True)


def system_from_dict(fields: Any) -> System:
    """Takes a system, or a line of `infer --json` that holds one."""
    if isinstance(fields, dict) and {"system", "picture"} & set(fields):
        fields = fields.get("system")
    if not isinstance(fields, dict):
        raise InputError("holds no system")
    fields = dict(fields)
    if (version := fields.pop("version", VERSION)) not in (VERSION, str(VERSION)):
        raise InputError(f"has format version {version!r}, and this release reads version {VERSION}")
    family = fields.get("family")
    if not isinstance(family, str) or family not in _ADAPTERS:
        raise InputError(f"family must be one of {', '.join(_ADAPTERS)}, not {family!r}")
    return _ADAPTERS[family].validate_python(fields)


def system_text(system: System) -> str:
    fields = {"version": VERSION} | system_to_dict(system)
    lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in fields.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"
