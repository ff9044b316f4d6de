"""How often the network's beam alone holds a new random grammar, or at least its kind and angle.

python -m benchmarks.grammar_beam [WEIGHTS_OR_WORKDIR ...] [--count=300]
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from tabulate import tabulate

from ifs_jax.data.grammar_stream import in_any_pose
from ifs_jax.families.lsystem.random_grammars import KINDS
from ifs_jax.families.lsystem.search.line_drawing import LineDrawing
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.models.loading import SHIPPED, load_network
from ifs_jax.models.network import Network
from ifs_jax.pictures.foreground import Separation

_WIDTH, _DEGREES, _PICTURE_SIZE = 32, 5, 384
_MIRRORED = str.maketrans("+-", "-+")
_HEADINGS = ("top 1", f"top {_WIDTH}", "control")


def has_rules(true: LSystem, guess: LSystem) -> bool:
    mirrored = {letter: body.translate(_MIRRORED) for letter, body in guess.rules.items()}
    return dict(true.rules) in (dict(guess.rules), mirrored)


def has_kind_and_angle(true: LSystem, guess: LSystem) -> bool:
    return _shape(true) == _shape(guess) and abs(true.angle - guess.angle) <= _DEGREES


def _shape(system: LSystem) -> tuple[str, bool]:
    """What tells the kinds apart: the letters that have rules, and whether F branches."""
    return "".join(sorted(set(system.rules) & set("FXY"))), "[" in system.rules.get("F", "")


def shares(
    is_right: Callable[[LSystem, LSystem], bool], truths: Sequence[LSystem], beams: Sequence[Sequence[LSystem]]
) -> list[str]:
    """The control is the whole beam of another picture of the kind. It shows what knowing only the kind gives."""
    tried = ([beam[:1] for beam in beams], beams, [*beams[1:], beams[0]])
    hits = (
        [any(is_right(true, guess) for guess in beam) for true, beam in zip(truths, each, strict=True)]
        for each in tried
    )
    return [f"{np.mean(each):.1%}" for each in hits]


def beam(network: Network, ink: LineDrawing) -> list[LSystem]:
    return network.lsystems(network.features(ink.in_paper_look(network.spec.image_size)[None]), _WIDTH)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", type=Path, default=[SHIPPED])
    parser.add_argument("--count", type=int, default=300, help="grammars of each kind")
    arguments = parser.parse_args()
    networks, rows = [load_network(path) for path in arguments.networks], []
    for index, (kind, (sample, _)) in enumerate(KINDS.items()):
        # Training and validation draw on other streams.
        rng = np.random.default_rng([0, 16, index])
        truths = [in_any_pose(sample(rng), rng) for _ in range(arguments.count)]
        inks = (LineDrawing(Separation(true.picture(_PICTURE_SIZE))) for true in truths)
        beams = zip(*([beam(network, ink) for network in networks] for ink in inks), strict=True)
        for path, own in zip(arguments.networks, beams, strict=True):
            rows.append([kind, path.name, *shares(has_rules, truths, own), *shares(has_kind_and_angle, truths, own)])
    headings = [f"{what}, {heading}" for what in ("Rules", "Kind and angle") for heading in _HEADINGS]
    print(tabulate(rows, ["Kind", "Network", *headings], "github"))


if __name__ == "__main__":
    main()
