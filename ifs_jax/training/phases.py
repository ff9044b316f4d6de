"""The phases of a run: everything together, then single heads on the frozen encoder."""

from typing import NamedTuple

from ml_collections import ConfigDict

from ifs_jax.models.spec import ModelSpec

# The heads that can train alone, each with the one source that it then reads.
LONE_SOURCES = {"g2": "julia", "affine": "affine", "g1": "lsystem"}
# Checkpoints store a phase's place in this order.
ORDER = ("", *LONE_SOURCES)


class Phase(NamedTuple):
    # The head that trains alone; empty means that everything trains.
    alone: str
    epochs: int


def phases(spec: ModelSpec, train: ConfigDict) -> list[Phase]:
    lone = (Phase(head, train[f"{head}_epochs"]) for head, source in LONE_SOURCES.items() if source in spec.sources)
    return [phase for phase in (Phase("", train.epochs), *lone) if phase.epochs]


def sources_read(spec: ModelSpec, train: ConfigDict) -> tuple[str, ...]:
    return spec.sources if train.epochs else tuple(LONE_SOURCES[phase.alone] for phase in phases(spec, train))
