"""Figure 6: Julia accuracy against the number of training pictures."""

from matplotlib.figure import Figure

from ifs_jax.data.splits import julia_splits
from ifs_jax.evaluation.baselines import NEAREST
from ifs_jax.evaluation.judge import ALONE
from ifs_jax.evaluation.scores import Scores
from ifs_jax.evaluation.tables import COLUMNS, Table
from ifs_jax.experiments.study import Study

_QUARTERS = (1, 2, 3, 4)
_PLOTTED = ("mae_c_real", "mae_c_imag", "mae_iterations", "mae_zoom", "ssim", "lpips")
_TEST_PICTURES = 500


def run(study: Study) -> None:
    study = study.on_at_most(_TEST_PICTURES)
    splits = julia_splits(study.trial(julia_count=0).applied_to(study.config).data)
    counts = [(len(splits["train"]) + len(splits["validation"])) * quarter // 4 for quarter in _QUARTERS]
    trials = {}
    for count in counts:
        trial = study.trial(paradigm=study.config.experiments.data_size_paradigm, julia_count=count)
        trials[f"{trial.title}, {count:,} pictures"] = trial
    study.prepare(list(trials.values()), ["julia"])
    curves = {
        ALONE: [study.alone(trial, "julia").scores for trial in trials.values()],
        NEAREST: [study.baselines(trial, "julia")[NEAREST].scores for trial in trials.values()],
    }
    nearest = {f"Nearest of {count:,} pictures": scores for count, scores in zip(counts, curves[NEAREST], strict=True)}
    tables = [study.table("julia", trials, list(trials)[-1]), Table(NEAREST, nearest)]
    study.publish("data_size", "Size of the training set", tables, {"data_size": _plot(counts, curves)})


def _plot(counts: list[int], curves: dict[str, list[Scores]]) -> Figure:
    figure = Figure((10, 5.5), layout="constrained")
    for position, name in enumerate((name for name in _PLOTTED if name in curves[NEAREST][0]), 1):
        axes = figure.add_subplot(2, 3, position, title=COLUMNS[name].heading, xticks=counts)
        for label, curve in curves.items():
            axes.plot(counts, [scores[name] for scores in curve], "o-", label=label)
    figure.axes[0].legend()
    figure.supxlabel("Julia training pictures")
    return figure
