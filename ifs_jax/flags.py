"""The subcommands and flags of `ifs-jax`. Nothing slow is imported here."""

import argparse
import re
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ifs_jax.colours import SCHEMES
from ifs_jax.families import REGISTRY
from ifs_jax.inference.scheduler import EFFORTS
from ifs_jax.signs import plain_signs

_EXAMPLES = {
    "infer": [
        "examples/julia.png --out=answers",
        "examples/fern.png --family=affine --json",
    ],
    "render": [
        "answers/julia.json --out=poster.png --size=4000",
        "-0.8+0.156i --out=spirals.png --colours=fire --zoom=3 --at=0.3,0.4",
        "mandelbrot --centre=-0.743644+0.131826i --width=1e-4 --colours=sunset --out=zoom.png",
        '--formula="z^3 + c" --c=-0.58+0.2i --out=cubic.png',
        '"Koch snowflake" --out=koch.svg',
        '--axiom=F --rule="F=F[+F]F[-F]F" --angle=25 --out=weed.l',
        "weed.l --out=pictures",
    ],
    "vary": [
        '"Barnsley fern" --out=ferns --count=8',
        '"Koch snowflake" --out=flakes --animate=growth --sweep=angle:40:85',
    ],
}
# A value such as -0.8+0.156i, which argparse would take for a flag.
_SIGNED = re.compile(r"-\s*(\.?\d|[ij]\b|[ij][\d.])|-$")
_TAKE_SIGNS = ("--c", "--axiom", "--at", "--centre", "--center", "--angle", "--rotation", "--formula", "--p")
_FORMULAS = 'arithmetic such as "z^3 + c/z", or burning-ship, tricorn, celtic or phoenix'
_SWITCHES = ("--list", "--force")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "ifs-jax",
        description="Give it a picture of a fractal and get back the system that draws it.",
        **_with_examples(*_EXAMPLES),
    )
    parser.add_argument("--version", action="version", version=f"ifs-jax {version('ifs-jax')}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary, add_flags in (
        ("infer", "find the system that draws each picture", _infer_flags),
        ("render", "draw a system, or write it for another program", _render_flags),
        ("vary", "make a contact sheet of systems near one, and an animation", _vary_flags),
    ):
        add_flags(commands.add_parser(name, help=summary, description=summary, **_with_examples(name)))
    words, rest = _signed_values(arguments) if arguments and arguments[0] in ("render", "vary") else ([], arguments)
    options = parser.parse_args(rest)
    if "source" in options:
        options.source = " ".join(words or options.source)
    return options


def _signed_values(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The words of the system, and the other arguments. Values that may have a sign are joined to their flags."""
    words: list[str] = []
    rest = [arguments[0]]
    for argument in arguments[1:]:
        awaits_value = rest[-1].startswith("--") and "=" not in rest[-1] and rest[-1] not in _SWITCHES
        if rest[-1] in _TAKE_SIGNS:
            rest[-1] += f"={argument}"
        elif not awaits_value and (_SIGNED.match(argument) or not argument.startswith("-")):
            words.append(argument)
        else:
            rest.append(argument)
    return words, rest


def _with_examples(*commands: str) -> dict[str, Any]:
    lines = (f"\n  ifs-jax {command} {example}" for command in commands for example in _EXAMPLES[command])
    return {"epilog": "examples:" + "".join(lines), "formatter_class": argparse.RawDescriptionHelpFormatter}


def _numbers(kind: type, example: str) -> Callable[[str], tuple]:
    def parsed(text: str) -> tuple:
        try:
            numbers = tuple(map(kind, plain_signs(text).replace(",", " ").split()))
        except ValueError:
            numbers = ()
        if len(numbers) != example.count(",") + 1:
            raise argparse.ArgumentTypeError(f"takes numbers such as {example}, not {text!r}")
        return numbers

    return parsed


def _degrees(text: str) -> float:
    number = re.sub(r"\s*([\N{DEGREE SIGN}\N{MASCULINE ORDINAL INDICATOR}\N{RING ABOVE}]|deg(rees)?)\s*$", "", text)
    try:
        return float(plain_signs(number).replace(",", "."))
    except ValueError:
        raise argparse.ArgumentTypeError(f"takes degrees, such as 22.5, not {text!r}") from None


def _infer_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("pictures", nargs="+", type=Path, metavar="PICTURE_OR_FOLDER")
    add("--json", action="store_true", help="print one JSON object a line")
    add("--out", type=Path, metavar="DIR", help="save an HTML report, each system and a comparison picture here")
    add("--effort", choices=EFFORTS, default="normal", help="none is the network's own answer")
    add("--family", choices=REGISTRY, help="try only this family")
    add("--library", type=Path, action="append", default=[], metavar="FILE_OR_FOLDER", help="more systems to try")
    add("--no-catalogue", dest="catalogue", action="store_false", help="leave out the built-in systems")
    add("--maps", type=int, metavar="N", help="fit affine maps, and approximate with N of them (2 to 8)")
    add("--formula", metavar="TEXT", help=f"try only this formula: {_FORMULAS}")
    box = _numbers(int, "40,30,640,480")
    add("--crop", type=box, metavar="LEFT,TOP,RIGHT,BOTTOM", help="look only in this box, in pixels")
    add("--edges", action="store_true", help="for photographs: fit an L-system to the Laplacian edges")
    add("--checkpoint", type=Path, metavar="WORKDIR", help="use your own trained network")


def _system_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the system").add_argument
    add("source", nargs="*", metavar="SYSTEM", help="a .json, .l, .ifs or rendered .png file, a catalogue name, or c")
    add("--entry", metavar="NAME", help="one entry of a file")
    add("--family", choices=REGISTRY, help="for a name that the catalogue has twice")
    add("--c", metavar="C", help="a Julia set, such as -0.8+0.156i")
    add("--formula", metavar="TEXT", help=f"instead of z^2 + c: {_FORMULAS}")
    add("--p", metavar="P", help="the formula's second parameter")
    add("--axiom", metavar="WORD", help="an L-system's start word")
    add("--rule", "--rules", action="append", default=[], metavar="X=WORD", help="may be repeated")
    add("--angle", type=_degrees, metavar="DEGREES")
    add("--draw", metavar="LETTERS", help="the letters that step with ink (default F and G)")
    add("--move", metavar="LETTERS", help="the letters that step without (default f)")
    add("--iterations", type=int, metavar="N", help="instead of the system's own")
    add = parser.add_argument_group("its look").add_argument
    schemes = ", ".join(SCHEMES)
    add("--colours", "--colors", default="", metavar="A,B,...", help=f"colours, or one of {schemes}")
    add("--background", metavar="COLOUR")
    add("--line-width", type=float, metavar="SHARE", help="of the longer side, such as 0.002")
    add("--rotation", type=_degrees, metavar="DEGREES", help="anticlockwise; 90 stands a plant up")
    add("--zoom", type=float, metavar="FACTOR", help="magnify this many times")
    add("--at", type=_numbers(float, "0.25,0.5"), metavar="X,Y", help="where, from 0,0 (top left) to 1,1")
    add("--centre", "--center", metavar="Z", help="the point of the plane in the middle, such as -0.7436+0.1318i")
    add("--width", type=float, metavar="W", help="how much of the plane the picture spans, such as 1e-4")


def _render_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--out", metavar="FILE_OR_FOLDER", help="a picture, .svg, .json, .l, .ifs, .par or .flame; or a folder")
    add("--list", action="store_true", help="name the file's entries, or the catalogue's")
    add = parser.add_argument
    add("--format", type=lambda text: text.lower().lstrip("."), metavar="ENDING", help="in a folder (default png)")
    add("--force", action="store_true", help="replace even a file of several entries, or the one being read")
    add("--size", type=int, metavar="PIXELS", help="the longer side (default 1024, at most 16384)")
    add("--samples", type=int, metavar="N", help="along each side of a pixel; 1 turns anti-aliasing off")
    _system_flags(parser)


def _vary_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", required=True, metavar="DIR")
    add("--count", type=int, default=15, metavar="N", help="how many variations (default 15)")
    add("--amount", type=float, default=1.0, metavar="X", help="how far they stray (default 1)")
    add("--seed", type=int, default=0, metavar="N", help="another seed gives other variations")
    add("--animate", choices=("growth", "zoom", "sweep", "none"), action="append", default=[], help="may be repeated")
    add("--sweep", metavar="NAME:FROM:TO", help="the parameter to sweep, such as angle:60:90")
    add("--frames", type=int, default=40, metavar="N", help="of an animation (default 40)")
    add("--format", choices=("gif", "webp", "png"), default="gif", help="of an animation")
    add("--size", type=int, default=400, metavar="PIXELS", help="the longer side of each picture (default 400)")
    _system_flags(parser)
