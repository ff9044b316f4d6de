"""Table 2 and Figures 3 and 4: each encoder under each paradigm, and whether the reconstruction loss helps."""

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from ifs_jax.evaluation.tables import COLUMNS, FAMILY_TITLES, Table
from ifs_jax.experiments.figures import contact_sheet
from ifs_jax.experiments.study import Study
from ifs_jax.experiments.trial import PARADIGM_TITLES, Trial
from ifs_jax.models.encoders import ENCODERS
from ifs_jax.models.spec import PAPER_FAMILIES, PARADIGMS

PAPER_ENCODERS = ("vgg16", "resnet50", "densenet161", "vit")
_SEEDS = 3
# The paper's metrics, with the sign of an improvement.
_CLAIMED = {
    "julia": {"mae_c_real": -1, "mae_c_imag": -1, "mae_iterations": -1, "mae_zoom": -1, "ssim": 1, "lpips": -1},
    "lsystem": {"bleu4": 1, "rouge1": 1, "rougeL": 1, "ssim": 1, "lpips": -1},
}
_PICTURES_SHOWN = 2


def run(study: Study) -> None:
    grid = [study.trial(encoder=encoder, paradigm=paradigm) for encoder in PAPER_ENCODERS for paradigm in PARADIGMS]
    seeds = [study.trial().seed + offset for offset in range(_SEEDS)]
    pairs = [(study.trial(paradigm="joint", seed=seed), study.trial(paradigm="semi", seed=seed)) for seed in seeds]
    repeated = {f"{trial.title}, seed {trial.seed}": trial for pair in pairs for trial in pair}
    study.prepare([*grid, *repeated.values()])
    best, tables = pairs[0][1], []
    for family in PAPER_FAMILIES:
        trials = {trial.title: trial for trial in (*grid, best) if family in PARADIGMS[trial.paradigm]}
        tables.append(study.table(family, trials, best.title))
    for family in PAPER_FAMILIES:
        title = f"{FAMILY_TITLES[family]}, {_SEEDS} seeds"
        tables.append(study.table(family, repeated, f"{best.title}, seed {best.seed}", title))
    figures = {f"encoders_{family}": _redrawings(study, family) for family in PAPER_FAMILIES}
    study.publish("encoders", "Encoders and paradigms", [*tables, _effect_of_reconstruction(study, pairs)], figures)


def paired_effect(without: list[float], with_it: list[float], sign: int) -> dict[str, float]:
    """The mean improvement over the seeds, and half the width of its 95% interval by Student's t."""
    gains = sign * (np.array(with_it) - without)
    margin = stats.t.ppf(0.975, len(gains) - 1) * stats.sem(gains)
    effect = {"without": np.mean(without), "with": np.mean(with_it), "gain": gains.mean(), "margin": margin}
    return {name: float(value) for name, value in effect.items()} | {"wins": int((gains > 0).sum())}


def _effect_of_reconstruction(study: Study, pairs: list[tuple[Trial, Trial]]) -> Table:
    rows = {}
    for family, signs in _CLAIMED.items():
        sides = [[study.alone(trial, family).scores for trial in side] for side in zip(*pairs, strict=True)]
        for name in (name for name in signs if name in sides[0][0]):
            without, with_it = ([scores[name] for scores in side] for side in sides)
            rows[f"{FAMILY_TITLES[family]}, {COLUMNS[name].heading}"] = paired_effect(without, with_it, signs[name])
    return Table("Effect of the reconstruction loss", rows)


def _redrawings(study: Study, family: str) -> Figure:
    paradigms = [paradigm for paradigm, sources in PARADIGMS.items() if family in sources]
    shown = study.shown_truths(study.trial(), family)[:_PICTURES_SHOWN]
    cells = [(picture, paradigm) for picture in range(len(shown)) for paradigm in paradigms]
    columns = {"Input": [shown[picture] for picture, _ in cells]}
    for encoder in PAPER_ENCODERS:
        columns[ENCODERS[encoder].title] = [
            study.alone(study.trial(encoder=encoder, paradigm=paradigm), family).examples[picture]
            for picture, paradigm in cells
        ]
    return contact_sheet(columns, [PARADIGM_TITLES[paradigm] for _, paradigm in cells])
