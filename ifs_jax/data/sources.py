"""The sources of pictures, each as rows that can be drawn in any order."""

import dataclasses
import functools
import hashlib
import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict
from PIL import Image

from ifs_jax.data import fractaldb
from ifs_jax.data.affine_pictures import affine_example
from ifs_jax.data.drawing import draw_example, in_random_look, to_size
from ifs_jax.data.rows import Rows
from ifs_jax.data.splits import julia_splits, lsystem_splits
from ifs_jax.data.views import view_example
from ifs_jax.errors import InputError
from ifs_jax.families.escape_time.system import Julia
from ifs_jax.families.lsystem import captions
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.models.heads import parameters_of
from ifs_jax.pictures.files import picture_files, read_picture

Example = dict[str, Any]
_PICTURES_PER_CATEGORY = 200
_MOST_HELD_OUT = 1024


@dataclasses.dataclass(frozen=True)
class Source:
    name: str
    size: int
    splits: dict[str, Sequence[Any]]
    # From a row to its picture and labels.
    example: Callable[[Any], Example]
    # The most tokens in any label, and whose label that is.
    longest_caption: tuple[int, str] = (0, "")
    # Variants of a source are kept side by side, since experiments go back and forth between them.
    variant: str = ""

    def fingerprint(self) -> str:
        """Rows hold all that decides an example, so this changes exactly when the shards would."""
        digest = hashlib.sha256(repr((self.size, {name: len(rows) for name, rows in self.splits.items()})).encode())
        for row in itertools.chain(*self.splits.values()):
            digest.update(repr(row).encode())
        return digest.hexdigest()


def make_source(name: str, data: ConfigDict, size: int) -> Source:
    if name == "julia":
        julias, variant = _restyled(julia_splits(data), data), str(data.julia_train_count or "")
        return Source(name, size, julias, functools.partial(_julia_example, size), variant=variant)
    if name == "lsystem":
        lsystems, variant = _restyled(lsystem_splits(data), data), data.lsystem_set.removeprefix("paper")
        wordiest = max(itertools.chain(*lsystems.values()), key=_token_count)
        longest = _token_count(wordiest), captions.title(wordiest)
        return Source(name, size, lsystems, functools.partial(_lsystem_example, size), longest, variant)
    if name == "views":
        seeds = _seeds(data.seed, data.view_count, train=9, validation=10)
        return Source(name, size, seeds, functools.partial(view_example, size))
    if name == "affine":
        seeds = _seeds(data.seed, data.affine_count, train=11, validation=12, test=13)
        return Source(name, size, seeds, functools.partial(affine_example, size))
    return _folder_source(data, size) if data.unlabelled_folder else _fractaldb_source(data, size)


def _token_count(system: LSystem) -> int:
    return len(captions.encode(captions.to_caption(system)))


def _seeds(seed: int, train_count: int, **streams: int) -> dict[str, Sequence[Any]]:
    """Each split has a random stream of its own, so more training pictures leave the others as they are."""
    counts = {split: train_count if split == "train" else min(train_count, _MOST_HELD_OUT) for split in streams}

    def rows(stream: int, count: int) -> Sequence[Any]:
        return Rows(lambda row: (seed, stream, row), range(count))

    return {split: rows(stream, counts[split]) for split, stream in streams.items()}


def _restyled(splits: dict[str, Any], data: ConfigDict) -> dict[str, Any]:
    if not data.restyled_share:
        return splits
    rng = np.random.default_rng([data.seed, 2])
    train: Sequence[Julia | LSystem] = splits["train"]
    return splits | {"train": [in_random_look(s, rng) if rng.random() < data.restyled_share else s for s in train]}


def _julia_example(size: int, system: Julia) -> Example:
    return {"image": draw_example(system, size), "parameters": parameters_of(system)}


def _lsystem_example(size: int, system: LSystem) -> Example:
    caption = captions.to_caption(system)
    return {"image": draw_example(system, size), "caption": caption, "tokens": captions.encode(caption)}


def _fractaldb_source(data: ConfigDict, size: int) -> Source:
    categories = -(-data.unlabelled_count // _PICTURES_PER_CATEGORY)

    @functools.cache
    def maps(seed: int, category: int) -> np.ndarray:
        return fractaldb.sample_category(np.random.default_rng([seed, 3, category]))

    def example(row: tuple[int, int, int]) -> Example:
        seed, category, index = row
        picture = fractaldb.draw_instance(maps(seed, category), np.random.default_rng([seed, 4, index]))
        return {"image": to_size(picture, size)}

    rows = Rows(lambda index: (data.seed, index % categories, index), range(data.unlabelled_count))
    return Source("unlabelled", size, {"train": rows}, example)


def _folder_source(data: ConfigDict, size: int) -> Source:
    """Takes equally many pictures from each subfolder, as the paper does from FractalDB's categories."""
    files = picture_files(Path(data.unlabelled_folder).resolve())
    if not files:
        raise InputError(f"data.unlabelled_folder: {data.unlabelled_folder} holds no pictures")
    taken: dict[Path, int] = {}
    turns = []
    for index in np.random.default_rng([data.seed, 5]).permutation(len(files)):
        file = files[index]
        taken[file.parent] = taken.get(file.parent, 0) + 1
        turns.append((taken[file.parent], file))
    chosen = [file for _, file in sorted(turns)[: data.unlabelled_count]]

    def example(row: tuple[Path, int, int]) -> dict[str, Image.Image]:
        return {"image": to_size(read_picture(row[0]), size)}

    rows = [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in chosen]
    return Source("unlabelled", size, {"train": rows}, example)
