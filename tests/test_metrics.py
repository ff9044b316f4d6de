from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("tensorflow")

from ifs_jax.data.pipeline import Dataset
from ifs_jax.evaluation.baselines import mean_system, nearest_pictures
from ifs_jax.evaluation.metrics import caption_metrics, chamfer_distance, redraws, ssim
from ifs_jax.evaluation.scores import Guesses, drawing, label_scores
from ifs_jax.evaluation.split import Split
from ifs_jax.families.affine.system import Affine
from ifs_jax.families.escape_time.system import Julia
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.models.spec import ModelSpec


def test_turtle_commands_count_as_tokens():
    scores = caption_metrics(["F + F - F [ F"], ["F + F - F ] F"])
    assert scores["rouge1"] == scores["rougeL"] == pytest.approx(100 * 6 / 7)
    assert scores["bleu4"] == pytest.approx(100 * (6 / 7 * 4 / 6 * 3 / 5 * 2 / 4) ** 0.25)


def test_ssim_tells_a_copy_from_noise():
    first, second = np.random.default_rng(0).integers(0, 256, (2, 64, 64, 3), np.uint8)
    assert ssim(first, first) == pytest.approx(1)
    assert abs(ssim(first, second)) < 0.1


def test_the_chamfer_distance_weighs_both_directions_equally():
    one, two = np.array([[0, 0]]), np.array([[0, 1], [3, 4]])
    assert chamfer_distance(one, two) == chamfer_distance(two, one) == pytest.approx(((1 + (1 + 25) / 2) / 2) ** 0.5)


def test_affine_systems_are_compared_in_the_frame():
    halves, thirds = ([(1 / n, 0, 0, 1 / n, step / n, 0) for step in range(n)] for n in (2, 3))
    line, raised = Affine(halves, view=(1, 0, 0, 1, 0, 0)), Affine(thirds, view=(1, 0, 0, 1, 0, 0.3))
    scores = label_scores([line] * 2, Guesses([line, raised]))
    assert scores == pytest.approx({"chamfer": 0.3 / 2, "exact_count": 0.5}, abs=1e-3)


def test_redrawing_asks_for_the_fine_detail():
    julia, plant = Julia(-0.8 + 0.156j, 30, 0.7), LSystem("F", {"F": "F[+F]F[-F]F"}, 25, 4)
    for true, same, near in [
        (julia, replace(julia, c=julia.c + 1e-5), replace(julia, c=julia.c + 0.02)),
        (plant, LSystem("F[+F]F[-F]F", plant.rules, 25, 3), replace(plant, angle=30)),
    ]:
        assert [redraws(drawing(true), drawing(each)) for each in (same, near, None)] == [True, False, False]


def test_exact_shares_and_errors_are_counted_part_by_part():
    curve = LSystem("F", {"F": "F+F-F"}, 60, 3)
    guesses = [curve, replace(curve, angle=65), replace(curve, angle=65, axiom="FF"), replace(curve, iterations=4)]
    scores = label_scores([curve] * 4, Guesses(guesses))
    assert [scores[f"exact_{part}"] for part in ("rules", "angle", "iterations", "caption")] == [0.75, 0.5, 0.75, 0.25]
    pens = [replace(curve, draw="FG"), replace(curve, draw="", move="F")]
    assert [label_scores([curve], Guesses([each]))["exact_rules"] for each in pens] == [1, 0]
    scores = label_scores([Julia(0.5j, 20, 1)] * 2, Guesses([Julia(0.504j, 20, 1), Julia(0.1 + 0.5j, 23, 1)]))
    assert [scores[name] for name in ("exact_c", "mae_c_real", "mae_iterations")] == pytest.approx([0.5, 0.05, 1.5])


def test_a_training_picture_is_its_own_nearest_and_the_mean_is_the_mean(smoke_config, tmp_path):
    dataset = Dataset(smoke_config.data, ModelSpec(**smoke_config.model.to_dict()), tmp_path, ["julia"])
    some = Split(dataset, "julia", "train", 40)
    assert nearest_pictures(some.training(), (batch["image"] for batch in some.batches())) == some.systems()
    assert mean_system([Julia(0.5, 10, 0.5), Julia(0.5j, 20, 1.5)]) == Julia(0.25 + 0.25j, 15, 1)
