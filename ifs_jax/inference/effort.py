"""Which searches there are, and how much each tries. Counts, not time, so that a busy machine gives the same answer."""

import dataclasses
import math


@dataclasses.dataclass(frozen=True)
class Effort:
    beam_width: int = 8
    julia_starts: int = 32_768
    julia_finalists: int = 3
    lsystem_shortlist: int = 96
    # At the fitter's middle level. Where only a match is wanted, poor fits need not be finished.
    least_lsystem_score: float = -1
    # For grammars in no catalogue: rounds of breeding, pixels visited in tracing, and skeletons tried in deducing.
    grammar_rounds: int = 3
    tracing_work: float = 2e8
    deduction_work: float = 2e7
    affine_classics: int = 4
    affine_rounds: int = 8
    # The figure as it is, and then as a sparse cloud with its gaps filled in.
    affine_views: int = 3
    # For fitting a picture's shading: how many populations, and the numbers of maps that share them.
    # With no numbers, only a match is wanted.
    affine_epochs: int = 2
    affine_counts: tuple[int, ...] = (4,)
    # A family and region with lower odds than this is not searched.
    least_odds: float = 4e-3
    # In allowance.py's seconds, which are counted and not timed: for the picture, and for one family in one region.
    seconds: float = 7.0
    attempt_seconds: float = 6.0


NORMAL = Effort()
DEEP = Effort(
    beam_width=32,
    julia_starts=262_144,
    julia_finalists=10,
    lsystem_shortlist=768,
    grammar_rounds=32,
    tracing_work=1e9,
    deduction_work=6e8,
    affine_classics=12,
    affine_rounds=48,
    affine_epochs=12,
    affine_counts=(3, 4, 6, 8),
    least_odds=0,
    seconds=math.inf,
    attempt_seconds=math.inf,
)
# At deep effort, for Julia sets in what looks like a line drawing.
SECOND_LOOK = Effort(julia_starts=65_536, julia_finalists=5, attempt_seconds=math.inf)
# For affine maps as a long shot.
BRIEF = Effort(affine_classics=2, affine_rounds=2, affine_epochs=1, attempt_seconds=2.5)
# For known L-systems as a long shot at normal effort, or once the allowance is spent.
ONLY_A_MATCH = Effort(beam_width=0, least_lsystem_score=0.9)
# For a family that is only a second thought.
GLANCE = Effort(
    beam_width=0,
    lsystem_shortlist=20,
    least_lsystem_score=0.9,
    affine_classics=2,
    affine_rounds=2,
    affine_views=1,
    affine_counts=(),
    attempt_seconds=1.6,
)
# With "none" there is no search: the answer is the network's own.
EFFORTS = {"none": None, "normal": NORMAL, "deep": DEEP}
FAMILIES = ("julia", "mandelbrot", "lsystem", "affine")
