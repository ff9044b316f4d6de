import csv

import pytest
from PIL import Image

pytest.importorskip("tensorflow")

import ifs_jax
from configs import smoke
from ifs_jax.backend import set_up_program
from ifs_jax.errors import InputError
from ifs_jax.experiments import EXPERIMENTS, data_size, encoders, run_experiments, study
from ifs_jax.inference.scheduler import EFFORTS

# Barely trained networks lead to no match, so every search runs to its end.
SLIGHT = 1.0


def tiny_config():
    config = smoke.get_config()
    config.data.update(julia_count=40, julia_train_count=32, challenging_count=20)
    config.model.update(image_size=32, compact_width=2, decoder_width=8, transformer_layers=1, affine_shares=0)
    config.train.update(epochs=1, g2_epochs=0, steps_per_epoch=2)
    config.eval.update(validation_pictures=2, test_pictures=2, refined_pictures=1)
    config.experiments.searched_pictures = 1
    return config


@pytest.fixture(scope="module")
def workdir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiments")
    set_up_program()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoders, "PAPER_ENCODERS", ("compact",))
        patch.setattr(encoders, "_SEEDS", 2)
        patch.setattr(data_size, "_QUARTERS", (2, 4))
        patch.setitem(EFFORTS, "normal", SLIGHT)
        patch.setitem(EFFORTS, "deep", SLIGHT)
        run_experiments("all", tiny_config(), folder)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_experiment_writes_a_table_a_csv_file_and_a_figure(workdir, name):
    with (workdir / "results" / f"{name}.csv").open() as file:
        labels = {row["row"] for row in csv.DictReader(file)}
    assert {"Black picture", "Mean parameters", "Nearest training picture"} < labels
    assert any("with refinement" in label for label in labels)
    assert ("Zero-shot, with deep search" in labels) == (name == "challenging")
    text = (workdir / "results" / f"{name}.md").read_text()
    assert "32 px" in text and all(f"| {label} " in text for label in labels)
    figures = list((workdir / "results").glob(f"{name}*.png"))
    assert figures and all(
        Image.open(figure).convert("L").entropy() > 0.2 and figure.name in text for figure in figures
    )


@pytest.mark.slow
def test_a_repeated_command_trains_nothing_and_redoes_only_what_is_missing(workdir, monkeypatch):
    table = workdir / "results" / "decoders.csv"
    before = table.read_text()
    table.unlink()
    next(workdir.glob("scores/*/compact-transformer-semi.alone.lsystem_paper.json")).unlink()
    monkeypatch.setattr(study, "fit", None)
    run_experiments("decoders", tiny_config(), workdir)
    assert table.read_text() == before


@pytest.mark.slow
def test_results_of_other_settings_are_never_mixed_in(workdir):
    config = tiny_config()
    config.train.beta = 0.2
    with pytest.raises(InputError, match="other settings"):
        run_experiments("decoders", config, workdir)


@pytest.mark.slow
def test_a_network_with_one_head_answers_in_its_own_family(workdir):
    picture, run = ifs_jax.render(ifs_jax.Julia(0.3 + 0.5j, 20, 0.8), 128), workdir / "runs" / "compact-lstm-l2"
    assert ifs_jax.infer(picture, effort="none", checkpoint=run).system.family == "julia"
    with pytest.raises(InputError, match="no lsystem head"):
        ifs_jax.infer(picture, family="lsystem", checkpoint=run)


def test_the_effect_is_paired_by_seed_and_signed_as_a_gain():
    effect = encoders.paired_effect([10, 20, 30], [9, 18, 27], sign=-1)
    # Student's t for two degrees of freedom is 4.303.
    assert effect == pytest.approx({"without": 20, "with": 18, "gain": 2, "margin": 4.303 / 3**0.5, "wins": 3}, 1e-3)
