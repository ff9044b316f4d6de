"""Correlates figures at every rotation and mirroring at once, from the Fourier coefficients of their rings."""

import functools

import numpy as np
from jaxtyping import Complex, Float

TURNS = 120
SPINS = np.exp(2j * np.pi * np.arange(TURNS) / TURNS).astype(np.complex64)

Spectra = Complex[np.ndarray, "harmonic figure ring"]
Overlaps = Complex[np.ndarray, "harmonic figure mirror"]


def ring_spectra(rings: Float[np.ndarray, "figure ring spoke"], harmonics: int) -> Spectra:
    """Each figure's has unit length."""
    found = np.fft.rfft(rings)[..., :harmonics]
    found[..., 0] /= np.sqrt(2)
    found /= np.linalg.norm(found, axis=(1, 2), keepdims=True) + 1e-9
    return np.ascontiguousarray(np.moveaxis(found, 2, 0), np.complex64)


def overlaps(figures: Spectra, target: Spectra) -> Overlaps:
    """Each harmonic's part in the correlation with the one target. Their sizes add up to a bound on every turn's."""
    wanted = np.stack([target[:, 0], 1j * target[:, 0], target[:, 0].conj(), 1j * target[:, 0].conj()], 1)
    # In real numbers, for which matrix products are several times as fast.
    products = (figures.view(np.float32) @ wanted.view(np.float32).swapaxes(1, 2)).view(np.complex64)
    products[..., 0].imag *= -1
    return products


def correlations(figures: Spectra, target: Spectra) -> Float[np.ndarray, "figure mirror turn"]:
    parts = np.ascontiguousarray(np.moveaxis(overlaps(figures, target), 0, -1))
    return (parts.view(np.float32).reshape(-1, 2 * len(target)) @ _inverse(len(target))).reshape(-1, 2, TURNS)


@functools.cache
def _inverse(harmonics: int) -> Float[np.ndarray, "2*harmonic turn"]:
    """Real and imaginary parts interleaved, so that the inverse transform is one real matrix product."""
    waves = SPINS ** np.arange(harmonics)[:, None]
    return np.stack([waves.real, -waves.imag], 1).reshape(-1, TURNS).astype(np.float32)
