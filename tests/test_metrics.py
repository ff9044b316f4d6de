import numpy as np
import pytest

pytest.importorskip("sacrebleu")

from ifs_jax.evaluation.metrics import caption_metrics, ssim


def test_turtle_commands_count_as_tokens():
    scores = caption_metrics(["F + F - F [ F"], ["F + F - F ] F"])
    assert scores["rouge1"] == scores["rougeL"] == pytest.approx(100 * 6 / 7)
    assert scores["bleu4"] == pytest.approx(100 * (6 / 7 * 4 / 6 * 3 / 5 * 2 / 4) ** 0.25)


def test_ssim_tells_a_copy_from_noise():
    first, second = np.random.default_rng(0).integers(0, 256, (2, 64, 64, 3), np.uint8)
    assert ssim(first, first) == pytest.approx(1)
    assert abs(ssim(first, second)) < 0.1
