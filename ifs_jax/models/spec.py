"""Everything that fixes a model's shape. It is stored with the weights; configs/base.py explains each field."""

from pydantic import PositiveInt
from pydantic.dataclasses import dataclass

from ifs_jax.systems.fields import STRICT


@dataclass(frozen=True, config=STRICT)
class ModelSpec:
    encoder: str
    sequence_decoder: str
    image_size: PositiveInt
    compact_width: PositiveInt
    decoder_width: PositiveInt
    attention_grid: PositiveInt
    max_tokens: PositiveInt
    dropout: float
    code_size: PositiveInt
    generator_widths: tuple[PositiveInt, ...]
    reconstruction_size: PositiveInt
