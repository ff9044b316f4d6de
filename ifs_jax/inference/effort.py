"""How many candidates each search tries. Counts, not seconds, so that a busy machine gives the same answer."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Effort:
    beam_width: int
    julia_starts: int
    julia_finalists: int
    lsystem_shortlist: int
    affine_classics: int
    affine_rounds: int
    # For fitting a picture's shading: how many fresh populations, and the numbers of maps that share them.
    affine_epochs: int
    affine_counts: tuple[int, ...]
    # A family and region with lower odds than this is not searched.
    least_odds: float


# With "none" there is no search: the answer is the network's own.
EFFORTS = {
    "none": None,
    "normal": Effort(
        beam_width=8,
        julia_starts=32_768,
        julia_finalists=3,
        lsystem_shortlist=96,
        affine_classics=4,
        affine_rounds=8,
        affine_epochs=1,
        affine_counts=(4,),
        least_odds=4e-3,
    ),
    "deep": Effort(
        beam_width=32,
        julia_starts=262_144,
        julia_finalists=10,
        lsystem_shortlist=768,
        affine_classics=12,
        affine_rounds=60,
        affine_epochs=12,
        affine_counts=(3, 4, 6, 8),
        least_odds=0,
    ),
}
