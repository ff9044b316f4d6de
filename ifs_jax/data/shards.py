"""Writes a source as TFRecord shards that `tfds.builder_from_directory` opens."""

import contextlib
import io
import itertools
import json
import logging
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from tqdm import tqdm

from ifs_jax.data.sources import Source
from ifs_jax.data.tensorflow_on_cpu import tf, tfds
from ifs_jax.errors import InputError, cause_of
from ifs_jax.models.affine_head import SLOTS
from ifs_jax.models.view_head import LABELS
from ifs_jax.parallel import thread_map

VERSION = "1.0.0"
_EXAMPLES_PER_SHARD = 1000
_RECIPE = "recipe.json"

_log = logging.getLogger(__name__)


def ensure_shards(source: Source, root: Path) -> Path:
    """The folder of the source's shards, built first unless those there came from the same rows."""
    folder = root / f"{source.name}_{source.variant}".rstrip("_") / VERSION
    recipe = json.dumps({"fingerprint": source.fingerprint()})

    def is_current() -> bool:
        return (folder / _RECIPE).is_file() and (folder / _RECIPE).read_bytes() == recipe.encode()

    if not is_current():
        # Of several processes, one builds and the others wait.
        with FileLock(folder.with_name("build.lock")):
            if not is_current():
                _build(source, folder, recipe)
    return folder


def open_shards(folder: Path) -> Any:
    """A TFDS builder. Missing and cut files show at once, and changed bytes when their records are read."""
    advice = "remove the folder to have it built again"
    try:
        builder = tfds.builder_from_directory(folder)
        wanted = sum(split.num_bytes for split in builder.info.splits.values())
    except Exception as error:
        raise InputError(f"{folder} has a damaged description ({cause_of(error)}); {advice}") from error
    if sum(file.stat().st_size for file in folder.glob("*.tfrecord-*")) != wanted:
        raise InputError(f"{folder} has a shard that is missing or cut short; {advice}")
    return builder


def _build(source: Source, folder: Path, recipe: str) -> None:
    _log.info("Building %s shards in %s", source.name, folder)
    # Built aside and renamed, so that an interrupted build is never taken for a whole one.
    draft = folder.with_name("incomplete")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        _write(source, draft)
        (draft / _RECIPE).write_text(recipe)
    except BaseException:
        # It may be what filled the disk.
        shutil.rmtree(draft, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)
    draft.rename(folder)


def _features(source: Source) -> Any:
    labels = {
        "julia": {"parameters": tfds.features.Tensor(shape=(4,), dtype=np.float32)},
        "lsystem": {"caption": tfds.features.Text(), "tokens": tfds.features.Tensor(shape=(None,), dtype=np.int32)},
        "unlabelled": {},
        "views": {"labels": tfds.features.Tensor(shape=(len(LABELS),), dtype=np.float32)},
        "affine": {"maps": tfds.features.Tensor(shape=(SLOTS, 7), dtype=np.float32)},
    }
    image = tfds.features.Image(shape=(source.size, source.size, 3), encoding_format="png")
    return tfds.features.FeaturesDict({"image": image, **labels[source.name]})


def _write(source: Source, folder: Path) -> None:
    features = _features(source)

    def record(row: Any) -> bytes:
        example, png = source.example(row), io.BytesIO()
        example["image"].save(png, "PNG", compress_level=1)
        return features.serialize_example(example | {"image": png.getvalue()})

    split_infos = []
    for split, rows in source.splits.items():
        shard_count = -(-len(rows) // _EXAMPLES_PER_SHARD)
        lengths = [len(range(shard, len(rows), shard_count)) for shard in range(shard_count)]
        records = thread_map(record, rows)
        with tqdm(desc=f"{source.name} {split}", total=len(rows), unit=" pictures") as progress:
            for shard, length in enumerate(lengths):
                name = f"{source.name}-{split}.tfrecord-{shard:05}-of-{shard_count:05}"
                with tf.io.TFRecordWriter(str(folder / name)) as writer:
                    for serialised in itertools.islice(records, length):
                        writer.write(serialised)
                        progress.update()
        size = sum(file.stat().st_size for file in folder.glob(f"{source.name}-{split}.*"))
        split_infos.append(tfds.core.SplitInfo(name=split, shard_lengths=lengths, num_bytes=size))
    with contextlib.redirect_stdout(io.StringIO()):
        tfds.folder_dataset.write_metadata(
            data_dir=folder, features=features, split_infos=split_infos, version=VERSION, check_data=False
        )
