"""Which labelled systems go into each split: drawn from a seed, or read from the authors' lists."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from ml_collections import ConfigDict

from ifs_jax.data.rows import Rows
from ifs_jax.errors import InputError
from ifs_jax.families.escape_time.system import Julia, sample_julia
from ifs_jax.families.lsystem.captions import captioned, from_caption
from ifs_jax.families.lsystem.catalogue import grammars_in, own_grammars
from ifs_jax.families.lsystem.grammar import sample_challenging
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.formats.files import blaming, json_values, read_json, read_text
from ifs_jax.models.heads import julia_from_parameters, parameters_of

Item = TypeVar("Item")

# The paper splits Julia sets 8,000 / 2,000; a tenth of the 8,000 is held out so that no choice rests on the test set.
_JULIA_TEST_SHARE, _JULIA_VALIDATION_SHARE = 0.2, 0.1
# The paper splits L-systems 8,260 / 1,065 / 1,000.
_LSYSTEM_TEST_SHARE, _LSYSTEM_VALIDATION_SHARE = 1000 / 10_325, 1065 / 9325
_JULIA_FILE_NAME = re.compile(r"julia_(.+j)_size=\w+_depth=(\d+)_zoom=(.+)\.png")


def julia_splits(data: ConfigDict) -> dict[str, Sequence[Julia]]:
    rest: Sequence[Julia]
    test: Sequence[Julia]
    if data.split_folder:
        rest, test = (_listed_julias(Path(data.split_folder) / f"julia_{name}.json") for name in ("train", "test"))
    else:
        rng = np.random.default_rng([data.seed, 0])
        rest, test = _hold_out(_sampled_julias(data.julia_count, rng), _JULIA_TEST_SHARE)
    train, validation = _hold_out(rest, _JULIA_VALIDATION_SHARE)
    if count := data.julia_train_count:
        if not 0 < count <= len(rest):
            raise InputError(f"data.julia_train_count must be at most the {len(rest)} non-test pictures, not {count}")
        rng = np.random.default_rng([data.seed, 6])
        train, validation = rest[:count], _sampled_julias(len(validation), rng)
    return {"train": train, "validation": validation, "test": test}


def _sampled_julias(count: int, rng: np.random.Generator) -> Sequence[Julia]:
    samples = (sample_julia(rng) for _ in range(count))
    table = np.fromiter(((each.c, each.iterations, each.zoom) for each in samples), "c16,i8,f8")
    return Rows(lambda fields: Julia(*fields.item()), table)


def lsystem_splits(data: ConfigDict) -> dict[str, Sequence[LSystem]]:
    match data.lsystem_set:
        case "paper":
            return _paper_splits(data)
        case "by_grammar":
            return _by_grammar([system for split in _paper_splits(data).values() for system in split], data.seed)
        case "challenging":
            return _by_grammar(_challenging(data.challenging_count, data.seed), data.seed)
    raise InputError(f"data.lsystem_set must be paper, by_grammar or challenging, not {data.lsystem_set!r}")


@functools.cache
def _challenging(count: int, seed: int) -> list[LSystem]:
    rng = np.random.default_rng([seed, 7])
    return [captioned(sample_challenging(rng)) for _ in range(count)]


def _by_grammar(systems: list[LSystem], seed: int) -> dict[str, Sequence[LSystem]]:
    """A tenth of the grammars each for testing and validation. Grammars with the same rules count as one."""
    rng, grammars = np.random.default_rng([seed, 8]), list(dict.fromkeys(system.rules for system in systems))
    rest, test = _hold_out(_shuffled(grammars, rng), 1 / 10)
    train, validation = _hold_out(rest, 1 / 9)
    splits = {"train": set(train), "validation": set(validation), "test": set(test)}
    systems = _shuffled(systems, rng)
    return {name: [system for system in systems if system.rules in rules] for name, rules in splits.items()}


def _paper_splits(data: ConfigDict) -> dict[str, Sequence[LSystem]]:
    grammars = grammars_in(Path(data.grammar_folder)) if data.grammar_folder else own_grammars()
    if data.split_folder:
        files = {"train": "lsystem_train.jsonl", "validation": "lsystem_val.jsonl", "test": "lsystem_test.jsonl"}
        splits = {name: _listed_lsystems(Path(data.split_folder) / file) for name, file in files.items()}
        known = {grammar.system.rules for grammar in grammars}
        if data.grammar_folder and any(system.rules not in known for split in splits.values() for system in split):
            raise InputError(f"{data.split_folder} lists grammars that are not in {data.grammar_folder}")
        with blaming(data.split_folder):
            return {name: list(map(captioned, split)) for name, split in splits.items()}
    with blaming(data.grammar_folder):
        systems = [captioned(each) for grammar in grammars[: data.grammar_count or None] for each in grammar.systems()]
    rest, test = _hold_out(_shuffled(systems, np.random.default_rng([data.seed, 1])), _LSYSTEM_TEST_SHARE)
    train, validation = _hold_out(rest, _LSYSTEM_VALIDATION_SHARE)
    return {"train": train, "validation": validation, "test": test}


def _shuffled(items: list[Item], rng: np.random.Generator) -> list[Item]:
    return [items[index] for index in rng.permutation(len(items))]


def _hold_out(items: Sequence[Item], share: float) -> tuple[Sequence[Item], Sequence[Item]]:
    kept = len(items) - max(round(len(items) * share), 1)
    if kept < 1:
        raise InputError("there are too few pictures or grammars for train, validation and test splits")
    return items[:kept], items[kept:]


def _listed_julias(path: Path) -> list[Julia]:
    with blaming(path):
        systems = []
        for name in read_json(path):
            if not (parts := _JULIA_FILE_NAME.fullmatch(name)):
                raise InputError(f"{name!r} does not hold c, depth and zoom")
            system = Julia(complex(parts[1]), int(parts[2]), float(parts[3]))
            label = parameters_of(system)
            if not np.allclose(parameters_of(julia_from_parameters(label)), label):
                raise InputError(f"{name!r} has a depth or zoom beyond what a label can hold")
            systems.append(system)
        return systems


def _listed_lsystems(path: Path) -> list[LSystem]:
    with blaming(path):
        return [from_caption(str(line.get("caption"))) for line in json_values(read_text(path))]
