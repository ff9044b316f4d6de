"""L-systems: the grammar, its place in the frame, and its picture."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Literal, Self

import numpy as np
from immutabledict import immutabledict
from jaxtyping import Complex, Float, UInt8
from PIL import Image
from pydantic import AfterValidator, Field, PlainSerializer
from pydantic.dataclasses import dataclass

from ifs_jax.errors import InputError
from ifs_jax.families.lsystem import fractint_turtle, raster
from ifs_jax.families.lsystem.raster import Pose
from ifs_jax.families.lsystem.turtle import COMMANDS, Turtle
from ifs_jax.signs import plain_signs
from ifs_jax.systems.base import Painter, System
from ifs_jax.systems.fields import MAX_SIDE, STRICT, Colour, Point, Positive, frame_shape
from ifs_jax.systems.palettes import Colours, fractint_pens, legible, ramp

MAX_ITERATIONS = 1000
# Counting each time that a pixel is inked again.
MAX_INKED_PIXELS = 10_000_000_000
PAPER_LINE_WIDTH = 3.1 / 5120
# A pixel, at the usual size.
PIXEL_LINE_WIDTH = 0.001
# Above this size, 16 samples a pixel look the same as 64 and take a quarter of the memory.
_LARGEST_FINE_SIZE = 2048


def _as_typed(word: str) -> str:
    """Spaces mean nothing, and typeset text has other minus signs."""
    return "".join(plain_signs(word).split())


def _check_rules(rules: Mapping[str, str]) -> immutabledict[str, str]:
    for letter in rules:
        if len(letter) != 1:
            raise ValueError(f"a rule rewrites one symbol, not {letter!r}")
    return immutabledict(rules)


def _check_letters(letters: str) -> str:
    if commands := set(letters) & set(COMMANDS):
        raise ValueError(f"{min(commands)} is a turtle command, not a letter")
    return letters


Word = Annotated[str, AfterValidator(_as_typed)]
Letters = Annotated[Word, AfterValidator(_check_letters)]
Rules = Annotated[Mapping[Word, Word], AfterValidator(_check_rules), PlainSerializer(dict)]


@dataclass(frozen=True, config=STRICT)
class LSystem(System):
    """The defaults give the paper's look. docs/formats.md describes each field."""

    axiom: Word
    rules: Rules
    angle: float
    iterations: Annotated[int, Field(ge=0, le=MAX_ITERATIONS)]
    draw: Letters = "F"
    move: Letters = ""
    name: str = ""
    source: str = ""
    rotation: float = 0.0
    mirror: bool = False
    stretch: Positive = 1.0
    fill: Positive | None = None
    centre: Point = 0j
    aspect: Positive = 1.0
    line_width: Annotated[float, Field(gt=0, le=0.25)] = PAPER_LINE_WIDTH
    ink: Colour = "#ffffff"
    background: Colour = "#000000"
    gradient: Annotated[tuple[Colour, ...], Field(min_length=2)] | None = None
    dialect: Literal["fractint"] | None = None
    family: Literal["lsystem"] = "lsystem"

    def __post_init__(self) -> None:
        if self.dialect is None:
            return
        capitals = fractint_turtle.in_capitals
        rules = immutabledict({capitals(letter): capitals(body) for letter, body in self.rules.items()})
        if reserved := set(rules) & set(fractint_turtle.RESERVED):
            raise ValueError(f"{min(reserved)} is one of Fractint's commands, and can have no rule")
        if len(rules) < len(self.rules):
            raise ValueError("Fractint does not tell small letters from capitals, so a letter has two rules")
        letters = {"draw": fractint_turtle.DRAWING_LETTERS, "move": fractint_turtle.MOVING_LETTERS}
        vars(self).update(letters, axiom=capitals(self.axiom), rules=rules)

    @property
    def words(self) -> str:
        """The axiom and the right sides of the rules, run together."""
        return self.axiom + "".join(self.rules.values())

    @property
    def turtle(self) -> Turtle:
        return _turtle(self.axiom, self.rules, self.draw, self.move, self.dialect)  # type: ignore[arg-type]

    def strokes(self) -> Complex[np.ndarray, "stroke 2"]:
        """The turtle's strokes, 1 long on average, with the imaginary axis up, before rotation and mirroring."""
        return self.turtle.strokes(self.angle, self.iterations)

    def screen_strokes(self) -> Complex[np.ndarray, "stroke 2"]:
        """The strokes with the imaginary axis down, as rows count, and mirrored if asked; not yet rotated."""
        # Negating the angle reflects the whole figure in the turtle's first heading.
        return self.turtle.strokes(self.angle if self.mirror else -self.angle, self.iterations)

    def coverage(self, height: int, width: int) -> Float[np.ndarray, "height width"]:
        strokes = self.screen_strokes()
        pose, side = self.pose(strokes, height, width), max(height, width)
        return raster.coverage(strokes, pose, self.line_width * side, (height, width), side <= _LARGEST_FINE_SIZE)

    def pose(self, screen_strokes: Complex[np.ndarray, "stroke 2"], height: int, width: int) -> Pose:
        """Where the strokes lie in a picture of this shape."""
        if len(screen_strokes) == 0:
            return Pose(1, 0j)
        spin = np.exp(-1j * np.radians(self.rotation))
        middle, across, down = _box(screen_strokes, Pose(spin, 0j, self.stretch), height, width)
        step, widening = _paper_framing(across, down) if self.fill is None else (self.fill / max(across, down), 1.0)
        middle = complex(middle.real * widening, middle.imag) * step
        origin = complex(width, height) / 2 + self.centre.conjugate() * max(height, width) - middle
        return Pose(step * spin, origin, self.stretch * widening)

    def stroke_colours(self, count: int) -> tuple[UInt8[np.ndarray, " stroke"], Colours] | None:
        """An index for each of the `count` strokes, and the 256 colours indexed. None if all have the ink's."""
        if self.gradient:
            return raster.stages(count), ramp(self.gradient)
        pens = self.turtle.pens(self.iterations)
        return None if pens is None else (pens, fractint_pens(self.background, self.ink, fractint_turtle.FIRST_PEN))

    def preview(self, size: int) -> Image.Image:
        """Lines are at least nearly a pixel wide."""
        return dataclasses.replace(self, line_width=max(self.line_width, 0.9 / max(size, 4))).picture(size)

    def rewritten(self, change: Callable[[str], str]) -> Self:
        """With the axiom and the right side of each rule changed."""
        rules = {letter: change(body) for letter, body in self.rules.items()}
        return dataclasses.replace(self, axiom=change(self.axiom), rules=rules)

    def recoloured(self, colours: Sequence[str] = (), background: str | None = None) -> Self:
        """Several colours run from the first stroke to the last."""
        inks, background = legible(colours, background, self.gradient or (self.ink,), self.background)
        system = self.rewritten(fractint_turtle.without_pens) if colours and self.dialect else self
        return dataclasses.replace(system, ink=inks[0], gradient=inks if len(inks) > 1 else None, background=background)

    def _zoomed(self, factor: float, place: complex) -> Self:
        if len(strokes := self.screen_strokes()) == 0:
            return self
        shape = frame_shape(MAX_SIDE, self.aspect)
        pose = self.pose(strokes, *shape)
        fill = max(_box(strokes, pose, *shape)[1:]) * factor
        return dataclasses.replace(self, fill=fill, stretch=pose.stretch, centre=(self.centre - place) * factor)

    def _painter(self, height: int, width: int, samples: int) -> Painter:
        """The raster takes its own samples."""
        strokes, side = self.screen_strokes(), max(height, width)
        whole, colours = self.pose(strokes, height, width), self.stroke_colours(len(strokes))
        line = self.line_width * side
        if len(strokes) * line * min(line + abs(whole.scale), side) > MAX_INKED_PIXELS:
            raise InputError(f"{len(strokes):,} strokes of this width ink more than {MAX_INKED_PIXELS:,} pixels")

        def paint(rows: range) -> Image.Image:
            drawing = whole._replace(origin=whole.origin - 1j * rows.start), line, (len(rows), width)
            shares = raster.coverage(strokes, *drawing, side <= _LARGEST_FINE_SIZE)
            shares *= 255
            shades = shares.round(out=shares).astype(np.uint8)
            if colours is None:
                return _tinted(shades, ramp((self.background, self.ink)))
            inks = _tinted(raster.labelled(strokes, colours[0], *drawing), colours[1])
            return Image.composite(inks, Image.new("RGB", inks.size, self.background), Image.fromarray(shades))

        return Painter(paint, _LARGEST_FINE_SIZE**2)

    def placed(self, pose: Pose, line_width: float, height: int, width: int) -> "LSystem":
        """The same system, framed so that its `screen_strokes` lie at `pose` in a picture of this shape."""
        middle, across, down = _box(self.screen_strokes(), pose, height, width)
        centre = (middle - complex(width, height) / 2).conjugate() / max(height, width)
        return dataclasses.replace(
            self,
            rotation=round(-float(np.angle(pose.scale, deg=True)), 3) % 360,
            stretch=round(pose.stretch, 5),
            fill=round(max(across, down), 5),
            centre=complex(round(centre.real, 5), round(centre.imag, 5)),
            aspect=width / height,
            line_width=min(round(line_width / max(height, width), 6), 0.25),
        )


@functools.lru_cache(maxsize=4096)
def _turtle(axiom: str, rules: immutabledict[str, str], draw: str, move: str, dialect: str | None) -> Turtle:
    return fractint_turtle.FractintTurtle(axiom, dict(rules)) if dialect else Turtle(axiom, rules, draw, move)


def _tinted(levels: UInt8[np.ndarray, "height width"], table: Colours) -> Image.Image:
    picture = Image.fromarray(levels)
    picture.putpalette(table.tobytes())
    return picture.convert("RGB")


def _box(strokes: Complex[np.ndarray, "stroke 2"], pose: Pose, height: int, width: int) -> tuple[complex, float, float]:
    """The middle of the box around the posed strokes, and its shares of the frame's width and height."""
    low, high = raster.bounds(strokes, complex(pose.scale))
    middle, extent = (low + high) / 2, high - low
    middle = complex(middle.real * pose.stretch, middle.imag) + pose.origin
    return middle, extent.real * pose.stretch / width, extent.imag / height


def _paper_framing(across: float, down: float) -> tuple[float, float]:
    """The step in pixels, and the widening, that matplotlib's equal axes gave the paper's pictures.

    The margin is 5% on each side of the longer extent. For a nearly square figure it is on the shorter extent, and
    within 0.5% of square it is on both.
    """
    shorter, longer = sorted((across, down))
    if abs(across - down) < 0.005 * down:
        return 1 / (1.1 * down), down / across
    return 1 / (1.1 * (shorter if 1.1 * shorter > 1.05 * longer else longer)), 1.0
