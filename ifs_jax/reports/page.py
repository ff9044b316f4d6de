"""One self-contained HTML page of answers."""

import base64
import collections
import io
import math
from collections.abc import Iterator
from typing import Any

import jinja2
from PIL import Image

from ifs_jax.errors import InputError, printable
from ifs_jax.formats.writing import exports
from ifs_jax.inference.answer import Answer
from ifs_jax.reports.comparison import Panels
from ifs_jax.reports.text import NOTHING_RESEMBLES, system_lines
from ifs_jax.systems import System
from ifs_jax.systems.fields import USUAL_SIZE, frame_shape

_PANEL, _THUMBNAIL = 320, 128
# A detailed picture is packed harder, until it takes at most this many bytes a pixel of its longer side.
_MOST_BYTES = 36
# A share of the side, and a WebP quality.
_PACKINGS = ((1, 80), (1, 50), (1, 25), (0.75, 25), (0.5, 25))
_LARGEST_DOWNLOAD = 24_000


class Report:
    """Keeps only small pictures, already packed."""

    def __init__(self) -> None:
        self.rows: list[dict[str, Any]] = []

    def add_error(self, name: str, message: str) -> None:
        self.rows.append({"name": printable(name), "verdict": "error", "message": printable(message)})

    def add_none(self, name: str, answer: Answer, picture: Image.Image) -> None:
        message = " ".join(NOTHING_RESEMBLES) if answer.runners_up else "Nothing to fit."
        shown = {"input": _embedded(picture, _THUMBNAIL)}
        self.rows.append({"name": printable(name), "verdict": "none", "message": message, "panels": shown})

    def add(self, name: str, answer: Answer, system: System, panels: Panels, stem: str) -> None:
        """`stem` is the name under which the system was saved."""
        others = [("Also matches", other) for other in answer.alternatives]
        others += [(f"Runner-up, score {score:.3f}", other) for other, score in answer.runners_up]
        self.rows.append(
            {
                "name": printable(name),
                "verdict": answer.verdict,
                "answer": answer,
                "panels": {title: _embedded(panel, _PANEL) for title, panel in panels._asdict().items()},
                "lines": [*map(printable, system_lines(system))],
                "downloads": [*_downloads(system, stem, [*exports(system)])],
                "others": [
                    _other(title, other, f"{stem}-other-{rank}") for rank, (title, other) in enumerate(others, 1)
                ],
            }
        )

    def html(self) -> Iterator[str]:
        loader = jinja2.PackageLoader(__package__, "")
        templates = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
        counts = collections.Counter(row["verdict"] for row in self.rows)
        return templates.get_template("page.html").generate(rows=self.rows, counts=counts)


def _other(title: str, system: System, stem: str) -> dict[str, Any]:
    return {
        "title": title,
        "picture": _embedded(system.preview(2 * _THUMBNAIL), _THUMBNAIL),
        "lines": [*map(printable, system_lines(system))],
        "downloads": [*_downloads(system, stem, [".json"])],
    }


def _downloads(system: System, stem: str, endings: list[str]) -> Iterator[dict[str, str]]:
    """One that is too large for the page has no address, and one that its format cannot say is left out."""
    for ending in endings:
        export = exports(system)[ending]
        try:
            content = export.write(system, stem, USUAL_SIZE).encode() if export.is_short(system) else b""
        except InputError:
            continue
        address = _address("application/octet-stream", content) if 0 < len(content) <= _LARGEST_DOWNLOAD else ""
        yield {"file": printable(stem) + ending, "ending": ending, "program": export.program, "address": address}


def _embedded(picture: Image.Image, side: int) -> dict[str, Any]:
    width, height = frame_shape(min(side, max(picture.size)), picture.width / picture.height)[::-1]
    for share, quality in _PACKINGS:
        small = picture.resize((math.ceil(width * share), math.ceil(height * share)), reducing_gap=3)
        small.save(file := io.BytesIO(), "WEBP", quality=quality, method=2)
        if file.tell() <= _MOST_BYTES * side:
            break
    return {"address": _address("image/webp", file.getvalue()), "width": width, "height": height}


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
