"""The network's answers after the search of `ifs-jax infer`."""

import collections
from collections.abc import Sequence

from PIL import Image
from tqdm import tqdm

from ifs_jax.evaluation.baselines import blind_guess
from ifs_jax.evaluation.metrics import Picture
from ifs_jax.evaluation.scores import Guesses
from ifs_jax.evaluation.split import Split
from ifs_jax.families.lsystem.grammar import Grammar, paper_system
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.inference.solver import Solver
from ifs_jax.models.network import Network
from ifs_jax.systems import System


def refined_guesses(network: Network, training: Split, pictures: Sequence[Picture], effort: str = "normal") -> Guesses:
    """Like the network, the search is told the family and knows the training split's grammars."""
    library = grammars_of(training.dataset.systems["lsystem"]["train"]) if training.family == "lsystem" else []
    solver = Solver(network, effort, training.family, [library])
    answers = [solver.solve(Image.fromarray(picture)) for picture in tqdm(pictures, "refining", unit=" pictures")]
    # A blank picture gets no answer, and is scored as if by the baseline that does not look.
    _, default = blind_guess(training)
    return Guesses([answer.system or default for answer in answers])


def grammars_of(systems: Sequence[System]) -> list[Grammar]:
    """Each set of rules, with the angles and iteration counts that it was seen at."""
    seen = collections.defaultdict(list)
    for system in systems:
        if isinstance(system, LSystem):
            seen[system.rules].append((system.angle, system.iterations))
    grammars = []
    for rules, settings in seen.items():
        angles, counts = (tuple(sorted(set(values))) for values in zip(*settings, strict=True))
        grammars.append(Grammar(paper_system(rules, angles[0], counts[-1]), angles, counts))
    return grammars
