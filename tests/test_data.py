import itertools
import json
import shutil

import numpy as np
import pytest
from PIL import Image

pytest.importorskip("tensorflow")

from configs import joint, l1, l2, semi, smoke
from ifs_jax.data.drawing import draw_example
from ifs_jax.data.pipeline import Dataset
from ifs_jax.data.sources import make_source
from ifs_jax.data.splits import julia_splits, lsystem_splits
from ifs_jax.data.tensorflow_on_cpu import tf, tfds
from ifs_jax.errors import InputError
from ifs_jax.families.escape_time.system import Julia
from ifs_jax.families.lsystem.captions import from_caption
from ifs_jax.families.lsystem.grammar import sample_challenging
from ifs_jax.models.spec import PARADIGMS, ModelSpec


@pytest.fixture(scope="module")
def smoke_shards(tmp_path_factory):
    root = tmp_path_factory.mktemp("shards")
    return build(smoke.get_config(), root), root


def build(config, root):
    return Dataset(config.data, ModelSpec(**config.model.to_dict()), root)


def test_the_default_splits_have_the_papers_sizes_and_share_nothing():
    julia, lsystem, unlabelled = (make_source(name, semi.get_config().data, 256) for name in PARADIGMS["semi"])
    assert [len(rows) for rows in julia.splits.values()] == [7200, 800, 2000]
    assert [len(rows) for rows in lsystem.splits.values()] == [8260, 1065, 1000]
    assert len(unlabelled.splits["train"]) == 12_000
    assert [len(set(itertools.chain(*source.splits.values()))) for source in (julia, lsystem)] == [10_000, 10_325]


def test_shards_open_in_tfds_and_hold_what_their_labels_draw(smoke_shards):
    _, root = smoke_shards
    assert tf.config.get_visible_devices("GPU") == []
    (julia, *_), (lsystem, *_) = (
        tfds.as_numpy(tfds.builder_from_directory(root / name / "1.0.0").as_dataset("test"))
        for name in ("julia", "lsystem")
    )
    np.testing.assert_array_equal(lsystem["image"], draw_example(from_caption(lsystem["caption"].decode()), 64))
    real, imaginary, iterations, zoom = julia["parameters"].tolist()
    assert (julia["image"] == draw_example(Julia(complex(real, imaginary), iterations, zoom), 64)).mean() > 0.99


def test_only_shards_whose_config_changed_are_rebuilt(smoke_shards, smoke_config, tmp_path):
    def written():
        return {file.name: file.stat().st_mtime_ns for file in tmp_path.rglob("*.tfrecord-*")}

    shutil.copytree(smoke_shards[1], tmp_path, dirs_exist_ok=True)
    before = written()
    smoke_config.data.julia_count = 50
    assert build(smoke_config, tmp_path).count("julia", "test") == 10
    assert {name.split("-")[0] for name, time in written().items() if time != before[name]} == {"julia"}


def test_a_resumed_stream_continues_the_unbroken_one_and_epochs_differ(smoke_shards):
    dataset, _ = smoke_shards
    unbroken = list(itertools.islice(dataset.training_batches(8, seed=0), 18))
    np.testing.assert_equal(list(itertools.islice(dataset.training_batches(8, 0, first_step=13), 5)), unbroken[13:])
    first, second = np.concatenate([batch.julia_parameters[:, 0] for batch in unbroken]).reshape(2, 72).tolist()
    assert first != second and sorted(first) == sorted(second)


def test_the_processes_parts_make_up_the_batch(smoke_shards):
    dataset, _ = smoke_shards
    whole, *parts = (
        [batch.pictures for batch in itertools.islice(dataset.training_batches(8, 0, 7, part), 4)]
        for part in [(0, 1), (0, 2), (1, 2)]
    )
    np.testing.assert_array_equal(whole, np.concatenate(parts, 1))


@pytest.mark.parametrize(
    ("config", "sources"),
    [(l1, ["lsystem"]), (l2, ["julia"]), (joint, ["julia", "lsystem"])],
    ids=["l1", "l2", "joint"],
)
def test_a_paradigm_builds_and_reads_only_its_sources(smoke_config, tmp_path, config, sources):
    smoke_config.model.update({key: config.get_config().model[key] for key in ("paradigm", "affine_shares")})
    batch = next(build(smoke_config, tmp_path).training_batches(8, 0))
    assert sorted(folder.name for folder in tmp_path.iterdir()) == sources
    assert batch.pictures.shape[1] == len(sources)
    assert (batch.julia_parameters is not None, batch.tokens is not None) == ("julia" in sources, "lsystem" in sources)


@pytest.mark.parametrize(("name", "total"), [("by_grammar", 10_325), ("challenging", 200)])
def test_no_grammar_is_in_two_splits(name, total):
    data = semi.get_config().data
    data.update(lsystem_set=name, challenging_count=200)
    splits = lsystem_splits(data).values()
    grammars = [{system.rules for system in split} for split in splits]
    assert sum(map(len, splits)) == total
    assert all(grammars) and sum(map(len, grammars)) == len(set.union(*grammars))


def test_challenging_systems_have_four_short_rules_and_draw_something():
    rng = np.random.default_rng(0)
    for system in (sample_challenging(rng) for _ in range(100)):
        assert list(system.rules) == list("SABC") and {len(word) for word in system.rules.values()} <= {3, 4, 5}
        assert 20 <= len(system.strokes()) <= 3000


def test_smaller_julia_training_sets_are_nested_and_keep_the_test_set():
    data, splits = semi.get_config().data, []
    for data.julia_train_count in (0, 2000, 8000):
        splits.append({name: list(rows) for name, rows in julia_splits(data).items()})
    usual, small, large = splits
    assert large["train"] == usual["train"] + usual["validation"] and small["train"] == large["train"][:2000]
    assert usual["test"] == small["test"] and not set(large["validation"]) & {*large["train"], *large["test"]}


def test_split_lists_and_a_picture_folder_decide_the_data(smoke_config, tmp_path):
    names = [f"julia_-0.{digit}-1e-05j_size=512x512_depth=14_zoom=0.9.png" for digit in range(1, 5)]
    (tmp_path / "julia_train.json").write_text(json.dumps(names[:3]))
    (tmp_path / "julia_test.json").write_text(json.dumps(names[3:]))
    caption = "angle is 35 iteration is 7 grammar is S : F + [ S next"
    for split in ("train", "val", "test"):
        (tmp_path / f"lsystem_{split}.jsonl").write_text(json.dumps({"caption": caption + " "}) + "\n")
    (tmp_path / "grammar.json").write_text('[{"S": "F+[S", "iteration": 3}]')
    for folder, colour, count in (("many", "red", 9), ("few", "blue", 2)):
        (tmp_path / "pictures" / folder).mkdir(parents=True)
        for index in range(count):
            Image.new("RGB", (30, 20), colour).save(tmp_path / "pictures" / folder / f"{index}.png")
    smoke_config.data.update(
        split_folder=str(tmp_path),
        grammar_folder=str(tmp_path / "grammar.json"),
        unlabelled_folder=str(tmp_path / "pictures"),
        unlabelled_count=4,
    )
    dataset = build(smoke_config, tmp_path / "shards")
    np.testing.assert_allclose(next(dataset.examples("julia", "test", 9))["parameters"], [[-0.4, -1e-5, 14, 0.9]])
    assert next(dataset.examples("lsystem", "test", 9))["caption"].tolist() == [caption.encode()]
    assert sorted(next(dataset.examples("unlabelled", "train", 9))["image"][:, 0, 0, 0]) == [0, 0, 255, 255]

    (tmp_path / "grammar.json").write_text('[{"S": "F-S", "iteration": 3}]')
    with pytest.raises(InputError, match="lists grammars that are not in"):
        build(smoke_config, tmp_path / "shards")
