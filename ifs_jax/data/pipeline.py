"""Streams shards as NumPy batches."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from ifs_jax.data.shards import ensure_shards
from ifs_jax.data.sources import make_sources
from ifs_jax.data.tensorflow_on_cpu import tf, tfds
from ifs_jax.errors import InputError
from ifs_jax.models.autoencoder import Batch
from ifs_jax.models.spec import ModelSpec

_SHUFFLE_BUFFER = 4096


class Dataset:
    """The three sources' shards under `root`. Making one builds those that are missing or outdated."""

    def __init__(self, data: ConfigDict, spec: ModelSpec, root: Path) -> None:
        sources = make_sources(data, spec.image_size)
        if (longest := max(source.longest_caption for source in sources)) > spec.max_tokens:
            raise InputError(f"the longest caption has {longest} tokens; raise model.max_tokens from {spec.max_tokens}")
        self._builders = {source.name: tfds.builder_from_directory(ensure_shards(source, root)) for source in sources}
        self._max_tokens = spec.max_tokens

    def count(self, source: str, split: str) -> int:
        return self._builders[source].info.splits[split].num_examples

    def training_batches(self, batch_size: int, seed: int, first_step: int = 0) -> Iterator[Batch]:
        """Endless. The batch at a step depends only on the seed, so a resumed run sees what an unbroken one would."""
        streams = tuple(self._shuffled(source, batch_size, seed, first_step) for source in self._builders)
        for julia, lsystem, unlabelled in tf.data.Dataset.zip(streams).prefetch(4).as_numpy_iterator():
            yield Batch(julia["image"], julia["parameters"], lsystem["image"], lsystem["tokens"], unlabelled["image"])

    def examples(self, source: str, split: str, batch_size: int, limit: int = 0) -> Iterator[dict[str, np.ndarray]]:
        """One pass over a split, or over its first `limit` examples, in a fixed order."""
        records = self._records(source, split).take(limit or -1)
        return self._decoded(source, records).batch(batch_size).prefetch(2).as_numpy_iterator()

    def _records(self, source: str, split: str) -> Any:
        # Pictures stay encoded until they are needed, which keeps shuffling small and skipping quick.
        return self._builders[source].as_dataset(
            split,
            decoders={"image": tfds.decode.SkipDecoding()},
            read_config=tfds.ReadConfig(try_autocache=False, skip_prefetch=True),
        )

    def _shuffled(self, source: str, batch_size: int, seed: int, first_step: int) -> Any:
        records = self._records(source, "train")
        first_epoch, consumed = divmod(first_step * batch_size, self.count(source, "train"))
        epochs = tf.data.Dataset.counter(first_epoch).flat_map(
            lambda epoch: records.shuffle(_SHUFFLE_BUFFER, (seed << 20) + epoch + 1, reshuffle_each_iteration=False)
        )
        return self._decoded(source, epochs.skip(consumed)).batch(batch_size, drop_remainder=True)

    def _decoded(self, source: str, records: Any) -> Any:
        image = self._builders[source].info.features["image"]

        def decode(example: dict[str, Any]) -> dict[str, Any]:
            example = example | {"image": image.decode_example(example["image"])}
            if "tokens" in example:
                example["tokens"] = tf.pad(example["tokens"], [[0, self._max_tokens - tf.size(example["tokens"])]])
            return example

        return records.map(decode, tf.data.AUTOTUNE, deterministic=True)
