"""Surveys each built-in formula, and writes the atlas that the package ships. It takes about a minute.

python -m tools.build_atlas
"""

import dataclasses

import numpy as np

from ifs_jax.families.escape_time.formulas import OTHERS, POWERS, QUADRATIC, Formula
from ifs_jax.families.escape_time.search import atlas, survey
from ifs_jax.families.escape_time.search.atlas import Basis, Chart
from ifs_jax.families.escape_time.search.landmarks import joined
from ifs_jax.families.escape_time.system import USUAL_P

_COMPONENTS = 26
# Higher powers are found by their symmetry.
_FORMULAS = (*OTHERS, *(POWERS[degree] for degree in range(3, 9)))
_FINEST_OF_OTHERS = 2**-10
_JULIA_SETS, _JULIA_SETS_OF_OTHERS = 1800, 1200
_VALUES_OF_P = (-0.7, USUAL_P, -0.3, 0.3)


def _basis(parts: list[survey.Surveyed]) -> Basis:
    rings = joined(part.landmarks for part in parts).rings
    entries = rings.view(np.float32).reshape(len(rings), -1)
    variances, components = np.linalg.eigh(np.cov(entries.T))
    # Half way to whitening, since the weakest components are the noisiest.
    return Basis(entries.mean(0), (components * variances**-0.25)[:, -_COMPONENTS:].astype(np.float32))


def _in_one_sector(chart: Chart) -> Chart:
    """The rest of the parameter plane is the same, turned or mirrored."""
    sector = (np.pi if chart.formula.is_mirrored else 2 * np.pi) / chart.formula.plane_symmetry
    kept = abs(np.angle(chart.places * np.exp(-0.5j * sector))) < sector / 2 + chart.sizes / abs(chart.places)
    return dataclasses.replace(chart, **{name: each[kept] for name, each in vars(chart).items() if np.ndim(each)})


def _charts(formula: Formula, coding: Basis) -> list[Chart]:
    values = _VALUES_OF_P if formula.uses("p") else (USUAL_P,)
    count = _JULIA_SETS_OF_OTHERS // (formula.plane_symmetry * (1 + formula.is_mirrored))
    count = max(count, 250) // (len(values) + 1) * 2
    plane = [part for p in values for part in survey.of_plane(formula, _FINEST_OF_OTHERS * len(values), p)]
    sets = [part for p in values for part in survey.of_julia_sets(formula, count, p)]
    return [_in_one_sector(Chart.of(formula, True, plane, coding)), Chart.of(formula, False, sets, coding)]


def main() -> None:
    coding = _basis(plane := list(survey.of_plane(QUADRATIC, survey.FINEST_CHARTED)))
    charts = [_in_one_sector(Chart.of(QUADRATIC, True, plane, coding))]
    charts += [Chart.of(QUADRATIC, False, survey.of_julia_sets(QUADRATIC, _JULIA_SETS), coding)]
    charts += [chart for formula in _FORMULAS for chart in _charts(formula, coding)]
    for chart in charts:
        print(f"{chart.formula.spelling:14}{'plane' if chart.mandelbrot else 'Julia':8}{len(chart.sizes):8,} landmarks")
    np.savez_compressed(str(atlas.FILE), allow_pickle=False, **atlas.stored_arrays(coding, charts))


if __name__ == "__main__":
    main()
