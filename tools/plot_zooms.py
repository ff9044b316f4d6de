"""Plots the share of Mandelbrot zooms that `infer` finds against their depth, from runs of benchmarks.calibration.

python -m tools.plot_zooms RESULTS.jsonl
"""

import argparse
import json
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ifs_jax import Mandelbrot

PLOT = Path(__file__).parent.parent / "docs" / "zooms.png"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    lines = parser.parse_args().results.read_text().splitlines()
    rows = [row for row in map(json.loads, lines) if row["kind"] == "zoom"]
    figure = Figure((6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for number, effort in enumerate(dict.fromkeys(row["effort"] for row in rows)):
        own = [row for row in rows if row["effort"] == effort]
        decades = np.log10([Mandelbrot(zoom=row["truth"]["zoom"]).magnification for row in own]).astype(int)
        matched, right = np.array([(row["verdict"] == "match", row["right"]) for row in own]).T
        seen = np.unique(decades)
        for words, found, style in (("a match", matched, "o-"), ("the very place", matched & right, "x--")):
            shares = [found[decades == decade].mean() for decade in seen]
            axes.plot(10 ** (seen + 0.5), shares, style, color=f"C{number}", label=f"{effort} effort: {words}")
    axes.set(xscale="log", xlabel="Magnification, by decade", ylabel="Share found", ylim=(-0.03, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend()
    figure.savefig(PLOT, dpi=110)


if __name__ == "__main__":
    main()
