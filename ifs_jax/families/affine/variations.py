"""Small changes to affine maps that are plain to see."""

import dataclasses

import numpy as np

from ifs_jax.families.affine import attractor
from ifs_jax.families.affine.attractor import as_matrices, as_rows
from ifs_jax.families.affine.system import Affine


def other_maps(system: Affine, amount: float, rng: np.random.Generator) -> tuple[Affine, str]:
    """The system with one or two maps turned or scaled, and a label that says how."""
    labels = []
    for index in sorted(rng.permutation(len(system.maps))[: rng.integers(1, 3)].tolist()):
        size = amount * slack(system, index) * rng.uniform(0.4, 1) * rng.choice([-1, 1])
        if rng.random() < 0.6:
            system = bent(system, index, turn=round(40 * size, 1))
            labels.append(f"map {index + 1} turned {round(40 * size, 1):+g}\N{DEGREE SIGN}")
        else:
            system = bent(system, index, scale=round(2 ** (size / 1.5), 3))
            labels.append(f"map {index + 1} scaled by {2 ** (size / 1.5):.3f}")
    return system, "\n".join(labels)


def bent(system: Affine, index: int, turn: float = 0.0, scale: float = 1.0) -> Affine:
    """One map's image is turned anticlockwise and scaled, about the place where it meets the others."""
    matrices, corners = system.matrices, attractor.hull(system.matrices)
    images = attractor.moved(matrices, corners)
    others = np.delete(images, index, 0).reshape(-1, 2) if len(images) > 1 else corners
    gaps = np.linalg.norm(images[index, :, None] - others, axis=2).min(1)
    pivot, spin = complex(*images[index, gaps.argmin()]), scale * np.exp(1j * np.radians(turn))
    shift = pivot - spin * pivot
    change = as_matrices(np.array([[spin.real, -spin.imag, spin.imag, spin.real, shift.real, shift.imag]]))[0]
    matrices[index] = change @ matrices[index]
    return dataclasses.replace(system, maps=as_rows(matrices, system.probabilities).tolist())


def slack(system: Affine, index: int) -> float:
    """From 0 to 1. A slow map is applied many times over, and so shows a small change."""
    return 1 - float(attractor.rates(system.matrices)[index])
