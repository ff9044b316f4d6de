"""The `ifs-jax` command: flags in, one call out."""

import argparse
import logging
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from ifs_jax.errors import InputError
from ifs_jax.inference.effort import EFFORTS

_EXAMPLES = """examples:
  ifs-jax infer picture.png --out=answers
  ifs-jax infer leaf.png --family=affine --maps=5
  ifs-jax render answers/picture.json --out=poster.png --size=4000"""


def _box(text: str) -> tuple[int, ...]:
    try:
        left, top, right, bottom = map(int, text.replace(",", " ").split())
    except ValueError:
        raise argparse.ArgumentTypeError(f"takes four whole numbers, such as 40,30,640,480, not {text!r}") from None
    return left, top, right, bottom


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ifs-jax",
        description="Give it a picture of a fractal and get back the system that draws it.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"ifs-jax {version('ifs-jax')}")
    commands = parser.add_subparsers(dest="command", required=True)

    infer = commands.add_parser(
        "infer", help="find the Julia set, Mandelbrot view, L-system or affine IFS in each picture"
    )
    infer.add_argument("pictures", nargs="+", type=Path, metavar="PICTURE_OR_FOLDER")
    infer.add_argument("--json", action="store_true", help="print one JSON object a line")
    infer.add_argument("--out", type=Path, metavar="DIR", help="save each system and a comparison picture here")
    infer.add_argument("--effort", choices=EFFORTS, default="normal", help="none is the network's own answer")
    infer.add_argument("--family", choices=("julia", "mandelbrot", "lsystem", "affine"), help="try only this family")
    infer.add_argument(
        "--library", type=Path, action="append", default=[], metavar="FILE_OR_FOLDER", help="more systems to try"
    )
    infer.add_argument("--no-catalogue", dest="catalogue", action="store_false", help="leave out the built-in systems")
    infer.add_argument("--maps", type=int, metavar="N", help="fit affine maps, and approximate with N of them (2 to 8)")
    infer.add_argument("--crop", type=_box, metavar="LEFT,TOP,RIGHT,BOTTOM", help="look only in this box, in pixels")
    infer.add_argument("--edges", action="store_true", help="for photographs: fit an L-system to the Laplacian edges")
    infer.add_argument("--checkpoint", type=Path, metavar="WORKDIR", help="use your own trained network")

    render = commands.add_parser("render", help="draw a system file")
    render.add_argument("file", type=Path, metavar="FILE")
    render.add_argument("--out", type=Path, required=True, metavar="PICTURE_OR_FOLDER")
    render.add_argument("--iterations", type=int, metavar="N", help="instead of the file's")
    render.add_argument("--size", type=int, default=1024, metavar="PIXELS", help="the longer side (default 1024)")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    # Imported late, so that --help and mistakes in flags answer at once.
    from ifs_jax import commands
    from ifs_jax.backend import keep_compilations

    logging.basicConfig(format="%(message)s")
    logging.getLogger("ifs_jax").setLevel(logging.INFO)
    keep_compilations()
    try:
        return getattr(commands, options.command)(options)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
