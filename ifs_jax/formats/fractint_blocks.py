"""The `Name { ... }` blocks that all of Fractint's files are made of."""

import dataclasses
import functools
import re
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from ifs_jax.errors import InputError
from ifs_jax.formats.entries import Entry
from ifs_jax.systems import System

_LONGEST_NAME = 18
_LONGEST_COMMENT = 76
_THREE_D = re.compile(r"\(3d\)", re.IGNORECASE)
_HEADER = re.compile(r"\S+\s*\{")
# A rule or an axiom may hold a brace too.
_ITEM = re.compile(r"\S\s*=|axiom[\s=]", re.IGNORECASE)


@dataclasses.dataclass
class Block:
    name: str
    line: int
    is_3d: bool = False
    # With their line numbers, and without comments.
    items: list[tuple[int, str]] = dataclasses.field(default_factory=list)
    comments: list[str] = dataclasses.field(default_factory=list)
    is_closed: bool = False

    @property
    def is_entry(self) -> bool:
        return self.name.lower() not in ("", "comment")


def blocks(text: str) -> Iterator[Block]:
    """The entries, less blocks of prose. One that is never closed ends where the next begins."""
    block, last_line = None, ""
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        code, _, comment = map(str.strip, line.partition(";"))
        # Some people put the brace on a line after the name.
        name_above, last_line = last_line, "" if set("{}") & set(code) else code or last_line
        if "{" in code and (block is None or (not _ITEM.match(code) if block.is_entry else _HEADER.fullmatch(code))):
            if block and block.is_entry:
                yield block
            title, _, code = map(str.strip, code.partition("{"))
            title = title or name_above
            block = Block(_THREE_D.sub("", title).strip(), number, bool(_THREE_D.search(title)))
        if block is None:
            continue
        if block.is_entry:
            block.is_closed = code.endswith("}") and code.count("}") > code.count("{")
            code = code[: len(code) - block.is_closed].strip()
            block.items += [(number, code)] * bool(code)
            block.comments.append(comment)
        if block.is_closed:
            yield block
        if block.is_closed or (not block.is_entry and "}" in code):
            block = None
    if block and block.is_entry:
        yield block


def entries(text: str, path: Path, parse: Callable[[Block], System]) -> list[Entry]:
    def checked(block: Block) -> System:
        if block.is_3d:
            raise InputError("is 3D, and only 2D systems can be drawn")
        if not block.is_closed:
            raise InputError("has no closing }")
        return parse(block)

    return [
        Entry.parsed(block.name, f"{path}, line {block.line}, {block.name}", functools.partial(checked, block))
        for block in blocks(text)
    ]


def block_text(name: str, comments: Iterable[str], items: Iterable[str]) -> str:
    """Whatever the name and comments hold, they stay a name and comments."""
    title = re.sub(r"[^A-Za-z0-9-]+", "_", _in_ascii(name)).strip("_")[:_LONGEST_NAME]
    title = title if Block(title, 0).is_entry else "Fractal"
    remarks = (re.sub(r"[^ -z|~]", " ", _in_ascii(comment)) for comment in comments)
    lines = [*(f"; {line}" for remark in remarks for line in textwrap.wrap(remark, _LONGEST_COMMENT)), *items]
    return "".join([f"{title} {{\n", *(f"  {line}\n" for line in lines), "}\n"])


def credit(name: str, source: str) -> list[str]:
    return [f"{label}: {text}" for label, text in (("Name", name), ("Source", source)) if text]


def number_text(value: float, decimals: int = 12) -> str:
    """Without an exponent, which the turtle could not read."""
    return np.format_float_positional(round(value, decimals) + 0.0, trim="-")


def _in_ascii(text: str) -> str:
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
