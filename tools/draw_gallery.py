"""Draws docs/gallery/ from a run of benchmarks.calibration. Each panel is the first of its sort, not picked by eye.

python -m tools.draw_gallery RESULTS.jsonl
"""

import argparse
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageOps

from benchmarks.varied_pictures.kinds import draw_case
from ifs_jax import render

Row = dict[str, Any]
GALLERY = Path(__file__).parent.parent / "docs" / "gallery"
_PANEL, _CAPTION, _GAP, _COLUMNS = 220, 34, 14, 3


def _sort_of(row: Row) -> str:
    truth = row["truth"]
    if row["kind"] == "classic":
        return f"{truth['name'].split(',')[0]}{', in a figure' * truth['dressed']}"
    if row["kind"] in ("julia", "mandelbrot"):
        trait = "in a figure" if truth["dressed"] else "close-up" if truth["framing"] == "close-up" else truth["look"]
        return f"{row['kind'].title()} set, {trait}"
    return truth.get("look", row["kind"].replace("-", " ").capitalize())


def _first_of_each_sort(rows: Iterable[Row], counts: dict[str, int], wanted: Callable[[Row], bool]) -> list[Row]:
    chosen: dict[str, dict[str, Row]] = {kind: {} for kind in counts}
    for row in filter(wanted, rows):
        chosen.get(row["kind"], {}).setdefault(_sort_of(row), row)
    return [row for kind, count in counts.items() for row in list(chosen[kind].values())[:count]]


def _sheet(rows: list[Row]) -> Image.Image:
    width, height = 2 * _PANEL + _GAP, _PANEL + _CAPTION + _GAP
    sheet = Image.new("RGB", (_COLUMNS * width, -(-len(rows) // _COLUMNS) * height), "#d8d8d8")
    for place, row in enumerate(rows):
        left, top = place % _COLUMNS * width + _GAP // 2, place // _COLUMNS * height + _GAP // 2
        picture = draw_case(row["kind"], row["seed"], row["index"])[1]
        for side, panel in enumerate(
            (picture, render(row["system"] or row["runners_up"][0]["system"], max(picture.size)))
        ):
            sheet.paste(ImageOps.pad(panel, (_PANEL - 2,) * 2, color="#d8d8d8"), (left + side * _PANEL, top))
        outcome = f"{row['verdict']}, score {row['score']:.2f}, {'right' if row['right'] else 'wrong'}"
        ImageDraw.Draw(sheet).text((left, top + _PANEL), f"{_sort_of(row)}\n{outcome}", "black", font_size=13)
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    rows = [json.loads(line) for line in parser.parse_args().results.read_text().splitlines()]
    rows = sorted((row for row in rows if row["method"] == "both" and row["score"]), key=lambda row: row["index"])

    def first(counts: dict[str, int], right: bool, match: bool) -> list[Row]:
        return _first_of_each_sort(rows, counts, lambda r: (r["right"], r["verdict"] == "match") == (right, match))

    sheets = {
        "matches": first({"julia": 10, "mandelbrot": 2, "classic": 6}, right=True, match=True),
        "failures": first({"julia": 3, "classic": 3}, right=False, match=False)
        + first({"julia": 1, "mandelbrot": 1, "classic": 1}, right=True, match=False)
        + first({row["kind"]: 1 for row in rows}, right=False, match=True),
        "refusals": first({"foreign": 3, "bent": 1, "near-miss": 1, "distractor": 1}, right=False, match=False),
    }
    GALLERY.mkdir(exist_ok=True)
    for name, chosen in sheets.items():
        _sheet(chosen).save(GALLERY / f"{name}.jpg", quality=88)


if __name__ == "__main__":
    main()
