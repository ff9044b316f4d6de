"""The layouts that several experiments use."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from ifs_jax.evaluation.metrics import Picture
from ifs_jax.evaluation.scores import drawing
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.systems import System

_CELL_INCHES = 1.45


def contact_sheet(columns: Mapping[str, Sequence[System | Picture | None]], rows: Sequence[str] = ()) -> Figure:
    """Pictures and systems in titled columns."""
    count = min(map(len, columns.values()))
    figure = Figure((_CELL_INCHES * len(columns) + 0.2, _CELL_INCHES * count + 0.4), layout="constrained")
    grid = figure.subplots(count, len(columns), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    for cells, (title, items) in zip(grid.T, columns.items(), strict=True):
        cells[0].set_title(title, fontsize=8)
        for cell, item in zip(cells, items, strict=False):
            cell.imshow(item if isinstance(item, np.ndarray) else _visible(item))
    for cell, label in zip(grid[:, 0], rows, strict=False):
        cell.set_ylabel(label, fontsize=8)
    return figure


def _visible(system: System | None) -> Picture:
    """The paper's hairlines are too faint to see on a page."""
    picture = drawing(system)
    return (255 * np.sqrt(picture / max(picture.max(), 1))).astype(np.uint8) if isinstance(system, LSystem) else picture
