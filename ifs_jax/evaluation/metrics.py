"""The paper's metrics, each from its usual library, the Chamfer distance, and whether an answer redraws its picture."""

from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np
from jaxtyping import Float, UInt8
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu import BLEU
from scipy.ndimage import gaussian_laplace
from scipy.spatial import KDTree
from skimage.color import rgb2gray
from skimage.metrics import structural_similarity

Picture = UInt8[np.ndarray, "height width 3"]
_LEAST_CORRELATION = 0.95


def caption_metrics(predicted: Sequence[str], true: Sequence[str]) -> dict[str, float]:
    """BLEU-4 and the mean ROUGE F-measures, from 0 to 100, on space-separated tokens."""
    # ROUGE's own tokeniser would drop every turtle command.
    scorer = RougeScorer(["rouge1", "rougeL"], tokenizer=SimpleNamespace(tokenize=str.split))
    rouge = [scorer.score(target, guess) for guess, target in zip(predicted, true, strict=True)]
    return {
        "bleu4": BLEU(tokenize="none", force=True).corpus_score(predicted, [true]).score,
        "rouge1": 100 * float(np.mean([scores["rouge1"].fmeasure for scores in rouge])),
        "rougeL": 100 * float(np.mean([scores["rougeL"].fmeasure for scores in rouge])),
    }


def ssim(first: Picture, second: Picture) -> float:
    return float(structural_similarity(rgb2gray(first), rgb2gray(second), data_range=1))


def chamfer_distance(first: Float[np.ndarray, "point 2"], second: Float[np.ndarray, "other 2"]) -> float:
    """The root of the mean of the two directions' mean squared distances to the nearest point."""
    distances = (KDTree(targets).query(points)[0] for points, targets in ((first, second), (second, first)))
    return float(np.sqrt(np.mean([np.square(each).mean() for each in distances])))


def redraws(picture: Picture, redrawing: Picture) -> bool:
    """Whether the fine detail agrees. It shares no code with `infer`'s verdict, which it must be able to contradict."""
    first, second = (gaussian_laplace(rgb2gray(each), 1).ravel() for each in (picture, redrawing))
    lengths = np.linalg.norm(first) * np.linalg.norm(second)
    return bool(first @ second > _LEAST_CORRELATION * lengths or np.array_equal(picture, redrawing))
