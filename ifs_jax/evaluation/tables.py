"""Results as Markdown to read and CSV to compute with."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

from ifs_jax.evaluation.scores import Scores

FAMILY_TITLES = {"julia": "Julia sets", "lsystem": "L-systems", "affine": "Affine systems"}


class Column(NamedTuple):
    heading: str
    style: str


COLUMNS = {
    "pictures": Column("Pictures", ",.0f"),
    "parameters": Column("g1 parameters", ",.0f"),
    "mae_c_real": Column("MAE Re c", ".3g"),
    "mae_c_imag": Column("MAE Im c", ".3g"),
    "mae_iterations": Column("MAE N", ".2f"),
    "mae_zoom": Column("MAE zoom", ".3g"),
    "bleu4": Column("BLEU-4", ".1f"),
    "rouge1": Column("ROUGE-1", ".1f"),
    "rougeL": Column("ROUGE-L", ".1f"),
    "chamfer": Column("Chamfer distance", ".4f"),
    "ssim": Column("SSIM", ".3f"),
    "lpips": Column("LPIPS", ".3f"),
    "redraws": Column("Redraws", ".1%"),
    "exact_c": Column("Right c", ".1%"),
    "exact_rules": Column("Right grammar", ".1%"),
    "exact_angle": Column("Right angle", ".1%"),
    "exact_iterations": Column("Right iterations", ".1%"),
    "exact_count": Column("Right number of maps", ".1%"),
    "between_families": Column("Labelled neighbours of the other family", ".1%"),
    "near_unlabelled": Column("Unlabelled neighbours", ".1%"),
    "silhouette": Column("Silhouette of the families", ".3f"),
    "same_grammar": Column("Nearest L-system has the same grammar", ".1%"),
    "without": Column("Without L3", ".4g"),
    "with": Column("With L3", ".4g"),
    "gain": Column("Mean gain", "+.3g"),
    "margin": Column("95% margin", ".2g"),
    "wins": Column("Seeds that gain", ".0f"),
}


class Table(NamedTuple):
    title: str
    rows: Mapping[str, Scores]


def markdown(table: Table) -> str:
    names = [name for name in COLUMNS if any(name in scores for scores in table.rows.values())]
    cells = [
        [label, *(format(scores[name], COLUMNS[name].style) if name in scores else "" for name in names)]
        for label, scores in table.rows.items()
    ]
    return tabulate(cells, ["", *(COLUMNS[name].heading for name in names)], "github", disable_numparse=True)


def write_tables(
    stem: Path, title: str, tables: Sequence[Table], preface: str = "", figures: Sequence[str] = ()
) -> None:
    """The CSV file also has the scores that the Markdown has no column for, and all their digits."""
    sections = [f"## {table.title}\n\n{markdown(table)}" for table in tables]
    parts = [f"# {title}", preface, *(f"![{title}]({figure})" for figure in figures), *sections]
    stem.with_suffix(".md").write_text("\n\n".join(filter(None, parts)) + "\n", encoding="utf-8")
    rows = [{"table": table.title, "row": label, **scores} for table in tables for label, scores in table.rows.items()]
    with stem.with_suffix(".csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
