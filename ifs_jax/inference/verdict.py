"""Compares a picture with the redrawing of a system of any family."""

import numpy as np
from PIL import Image

from ifs_jax.inference.answer import Finding
from ifs_jax.pictures.imaging import detail_correlation

_COMPARED_SIZE = 1024
# Between redrawings that are about as close, one of strokes is the better only if they are this many pixels long.
_HEAD_START, _VISIBLE_STROKE = 0.02, 4


def merit_among_matches(picture: Image.Image, finding: Finding) -> float:
    redrawing = finding.system.picture(min(max(picture.size), _COMPARED_SIZE))
    first, second = (np.asarray(each.convert("L"), np.float32) for each in (picture.resize(redrawing.size), redrawing))
    likeness = detail_correlation(first, second, max(redrawing.size) / 700 + 0.4)
    return likeness + (_HEAD_START * np.sign(finding.stroke - _VISIBLE_STROKE) if finding.stroke else 0)
