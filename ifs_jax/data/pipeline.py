"""Streams shards as NumPy batches."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from ifs_jax.data.affine_pictures import turned
from ifs_jax.data.grammar_stream import LONGEST_CAPTION, with_random_grammars
from ifs_jax.data.shards import ensure_shards, open_shards
from ifs_jax.data.sources import make_source
from ifs_jax.data.tensorflow_on_cpu import naming_faults, tf, tfds
from ifs_jax.data.views import augmented
from ifs_jax.errors import InputError
from ifs_jax.models.autoencoder import Batch
from ifs_jax.models.spec import FAMILIES, PAPER_FAMILIES, ModelSpec

_SHUFFLE_BUFFER = 4096
# Each source's label, in the order of Batch's fields.
_LABELS = {"julia": "parameters", "lsystem": "tokens", "views": "labels", "affine": "maps"}
# These sources may have several shares of a batch, and their pictures vary from step to step.
_AUGMENTATIONS = {"views": augmented, "affine": turned}


class Dataset:
    """The shards under `root` of the sources that a model reads. Making one builds those missing or outdated."""

    def __init__(self, data: ConfigDict, spec: ModelSpec, root: Path, sources: Sequence[str] = ()) -> None:
        """`sources` stands in for the paradigm's own."""
        made = [make_source(name, data, spec.image_size) for name in dict.fromkeys(sources or spec.sources)]
        self.random_share = data.random_grammar_share if any(source.name == "lsystem" for source in made) else 0.0
        streamed = LONGEST_CAPTION if self.random_share else 0, "a random grammar"
        longest, owner = max(streamed, *(source.longest_caption for source in made))
        if longest > spec.max_tokens:
            raise InputError(f"{owner} needs {longest} tokens; raise model.max_tokens from {spec.max_tokens}")
        self._builders = {source.name: open_shards(ensure_shards(source, root)) for source in made}
        self._root, self._spec, self.sources = root, spec, tuple(self._builders)
        self.families = tuple(family for family in FAMILIES if family in self.sources)
        self.systems = {source.name: source.splits for source in made if source.name in PAPER_FAMILIES}

    def count(self, source: str, split: str) -> int:
        return self._builders[source].info.splits[split].num_examples

    def training_batches(
        self, batch_size: int, seed: int, first_step: int = 0, part: tuple[int, int] = (0, 1), only: str = ""
    ) -> Iterator[Batch]:
        """Endless. A step's batch depends only on the seed, however often the run resumes and on how many processes.

        `part` is which of how many equal, consecutive parts of each batch to decode. `only` keeps to one source.
        """
        sources, length = (only,) if only else self.sources, batch_size // part[1]
        sizes = {source: batch_size * self._spec.sources.count(source) for source in sources}
        streams = {source: self._shuffled(source, size, seed, first_step, part) for source, size in sizes.items()}
        for step, examples in enumerate(self._read(tf.data.Dataset.zip(streams).prefetch(4)), first_step):
            for source in _AUGMENTATIONS.keys() & sources:
                own, label = examples[source], _LABELS[source]
                rngs = (np.random.default_rng([seed, step, row]) for row in itertools.count(part[0] * len(own[label])))
                own["image"], varied = _AUGMENTATIONS[source](own["image"], own[label], rngs)
                own[label] = varied.reshape(length, -1, *varied.shape[1:])
            if self.random_share and "lsystem" in sources:
                own = examples["lsystem"]
                rngs = (np.random.default_rng([seed, 14, step, row]) for row in itertools.count(part[0] * length))
                own["image"], own["tokens"] = with_random_grammars(own["image"], own["tokens"], rngs, self.random_share)
            shares = (examples[source]["image"] for source in sources)
            pictures: Any = np.concatenate([x.reshape(length, -1, *x.shape[1:]) for x in shares], 1)
            yield Batch(pictures, *(examples.get(source, {}).get(label) for source, label in _LABELS.items()))

    def examples(self, source: str, split: str, batch_size: int, limit: int = 0) -> Iterator[dict[str, np.ndarray]]:
        """One pass over a split, or over its first `limit` examples, in a fixed order."""
        records = self._records(source, split).take(limit or -1)
        return self._read(self._decoded(source, records).batch(batch_size).prefetch(2))

    def _read(self, batches: Any) -> Iterator[Any]:
        with naming_faults(self._root, " has a damaged shard, whose folder is built again if you remove it"):
            yield from batches.as_numpy_iterator()

    def _records(self, source: str, split: str) -> Any:
        # Pictures stay encoded until they are needed, which keeps shuffling small and skipping quick.
        return self._builders[source].as_dataset(
            split,
            decoders={"image": tfds.decode.SkipDecoding()},
            read_config=tfds.ReadConfig(try_autocache=False, skip_prefetch=True),
        )

    def _shuffled(self, source: str, batch_size: int, seed: int, first_step: int, part: tuple[int, int]) -> Any:
        records = self._records(source, "train")
        first_epoch, consumed = divmod(first_step * batch_size, self.count(source, "train"))
        epochs = tf.data.Dataset.counter(first_epoch).flat_map(
            lambda epoch: records.shuffle(_SHUFFLE_BUFFER, (seed << 20) + epoch + 1, reshuffle_each_iteration=False)
        )
        index, size = part[0], batch_size // part[1]
        own = epochs.skip(consumed).skip(index * size).window(size, batch_size).flat_map(tf.data.Dataset.zip)
        return self._decoded(source, own).batch(size, drop_remainder=True)

    def _decoded(self, source: str, records: Any) -> Any:
        image = self._builders[source].info.features["image"]

        def decode(example: dict[str, Any]) -> dict[str, Any]:
            example = example | {"image": image.decode_example(example["image"])}
            if "tokens" in example:
                example["tokens"] = tf.pad(example["tokens"], [[0, self._spec.max_tokens - tf.size(example["tokens"])]])
            return example

        return records.map(decode, tf.data.AUTOTUNE, deterministic=True)
