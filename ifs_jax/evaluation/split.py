"""A split's held-out pictures, with the systems that drew them."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from ifs_jax.data.pipeline import Dataset
from ifs_jax.families.lsystem.captions import from_caption
from ifs_jax.models.affine_head import affine_in_frame
from ifs_jax.models.heads import julia_from_parameters
from ifs_jax.systems import System

Examples = dict[str, np.ndarray]
_BATCH_SIZE = 16


@dataclasses.dataclass(frozen=True)
class Split:
    dataset: Dataset
    family: str
    name: str
    # Only the first so many pictures; 0 means all.
    limit: int = 0

    def batches(self) -> Iterator[Examples]:
        return self.dataset.examples(self.family, self.name, _BATCH_SIZE, self.limit)

    def systems(self) -> list[System]:
        """In the order of the batches."""
        return [labelled_system(batch, row) for batch in self.batches() for row in range(len(batch["image"]))]

    def training(self) -> "Split":
        return Split(self.dataset, self.family, "train")


def labelled_system(batch: Examples, row: int) -> System:
    if "parameters" in batch:
        return julia_from_parameters(batch["parameters"][row])
    return affine_in_frame(batch["maps"][row]) if "maps" in batch else from_caption(batch["caption"][row].decode())
