"""Polynomials as people type and read them, and the plainest one that draws a picture."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from jaxtyping import Complex

from ifs_jax.errors import InputError
from ifs_jax.families.escape_time.arithmetic import evaluated
from ifs_jax.families.escape_time.expressions import parsed
from ifs_jax.families.newton.method import MOST_ROOTS

Roots = Complex[np.ndarray, " root"]

_LARGEST_PLAIN = 16
# Off the unit circle, where a negative power would pass for a high one.
_SAMPLES, _ELSEWHERE = 128, np.array([0.7 + 0.2j, -0.5 + 0.9j])


def roots_of(text: str) -> tuple[complex, ...]:
    """The coefficients are the Fourier transform of the values on the unit circle."""
    z = np.append(np.exp(2j * np.pi * np.arange(_SAMPLES) / _SAMPLES), _ELSEWHERE)
    with np.errstate(all="ignore"):
        x, y = evaluated(parsed(text, ["z"], []), {"z": (z.real, z.imag)}, np)
        values = x + 1j * y + np.zeros(len(z))
        coefficients = np.fft.fft(values[:_SAMPLES])[MOST_ROOTS::-1] / _SAMPLES
        coefficients = np.trim_zeros(
            np.where(abs(coefficients) > 1e-12 * abs(coefficients).max(), coefficients, 0), "f"
        )
        if len(coefficients) < 3 or not np.allclose(np.polyval(coefficients, z), values, atol=1e-9 * abs(values).max()):
            raise InputError(f"Newton's method needs a polynomial in z of degree 2 to {MOST_ROOTS}, such as z^3 - 1")
    return in_order(np.roots(coefficients))


def in_order(roots: Roots) -> tuple[complex, ...]:
    """Anticlockwise from the real axis."""
    roots = roots.astype(complex).round(12) + 0.0
    return tuple(roots[np.argsort((np.angle(roots) + 1e-6) % (2 * np.pi), kind="stable")].tolist())


def text_of(roots: Sequence[complex]) -> str:
    terms = []
    for power, value in zip(range(len(roots), -1, -1), np.poly(roots).astype(complex).round(4).tolist(), strict=True):
        variable = {0: "", 1: "z"}.get(power, f"z^{power}")
        if value.imag:
            terms.append(f"+ ({value.real + 0.0:g}{value.imag:+g}i){variable}")
        elif value.real:
            number = "" if abs(value) == 1 and power else f"{abs(value):g}"
            terms.append(f"{'-' if value.real < 0 else '+'} {number}{variable}")
    return " ".join(terms).removeprefix("+ ")


def plainest(roots: Roots, tolerance: float) -> tuple[Roots, complex] | None:
    """The roots of a polynomial with small whole coefficients that are nearly these, centred, times a factor."""
    roots, options = roots - roots.mean(), []
    for factor in _factors(np.poly(roots)):
        whole = np.poly(roots * factor).real.round()
        if abs(whole).max() <= _LARGEST_PLAIN:
            gaps = abs((exact := np.roots(whole))[:, None] / factor - roots)
            if max(gaps.min(0).max(), gaps.min(1).max()) < tolerance:
                # An upright view comes before a sign.
                plainness = abs(whole).sum(), abs(np.angle(factor)).round(1), whole[-1] > 0
                options.append((plainness, exact[gaps.argmin(0)], factor))
    return min(options, key=lambda option: option[0])[1:] if options else None


def _factors(coefficients: Complex[np.ndarray, " power"]) -> Iterator[complex]:
    """Each makes one of the last two coefficients a whole number."""
    for place in (len(coefficients) - 1, len(coefficients) - 2):
        for whole, turn in itertools.product(range(1, _LARGEST_PLAIN + 1), range(2 * place)):
            yield (whole / (coefficients[place] + 1e-12j)) ** (1 / place) * np.exp(1j * np.pi * turn / place)
