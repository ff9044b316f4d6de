"""Everything that fixes a model's shape. It is stored with the weights; configs/base.py explains each field."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass

from ifs_jax.systems.fields import STRICT

PAPER_FAMILIES = ("julia", "lsystem")
FAMILIES = (*PAPER_FAMILIES, "affine")
# The sources of pictures that each paradigm reads. Each source brings its head and its loss.
PARADIGMS = {"l1": ("lsystem",), "l2": ("julia",), "joint": PAPER_FAMILIES, "semi": (*PAPER_FAMILIES, "unlabelled")}


@dataclass(frozen=True, config=STRICT)
class ModelSpec:
    encoder: Literal["densenet161", "resnet50", "vgg16", "vit", "compact"]
    sequence_decoder: Literal["lstm", "transformer"]
    # The convolutional encoders halve it five times.
    image_size: Annotated[int, Field(ge=32)]
    compact_width: PositiveInt
    decoder_width: PositiveInt
    attention_grid: PositiveInt
    max_tokens: PositiveInt
    dropout: Annotated[float, Field(ge=0, lt=1)]
    code_size: PositiveInt
    generator_widths: tuple[PositiveInt, ...]
    reconstruction_size: PositiveInt
    paradigm: Literal["l1", "l2", "joint", "semi"] = "semi"
    encoder_width: PositiveFloat = 1.0
    own_contrast: bool = False
    transformer_layers: PositiveInt = 6
    compact_edges: bool = False
    view_shares: NonNegativeInt = 0
    affine_shares: NonNegativeInt = 0

    def __post_init__(self) -> None:
        if self.sequence_decoder == "transformer" and self.decoder_width % 8:
            raise ValueError("decoder_width must be a multiple of the Transformer's 8 heads")

    @property
    def sources(self) -> tuple[str, ...]:
        """One entry for each equal share of a batch."""
        return PARADIGMS[self.paradigm] + ("views",) * self.view_shares + ("affine",) * self.affine_shares

    def shares(self, source: str) -> slice:
        """The source's entries in `sources`."""
        first = self.sources.index(source)
        return slice(first, first + self.sources.count(source))

    @property
    def families(self) -> tuple[str, ...]:
        return tuple(family for family in FAMILIES if family in self.sources)

    @property
    def paper_families(self) -> tuple[str, ...]:
        """With both, the model has a family head to tell them apart."""
        return tuple(family for family in PAPER_FAMILIES if family in self.sources)
