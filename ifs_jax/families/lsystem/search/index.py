"""The signatures of every drawing of a set of grammars, worked out when first needed and kept on disk."""

import contextlib
import functools
import hashlib
import inspect
import logging
import zlib
from collections.abc import Sequence

import numpy as np
from jaxtyping import Complex, Float, Int
from safetensors.numpy import load, save

from ifs_jax.backend import cache_folder
from ifs_jax.errors import InputError
from ifs_jax.families.lsystem.grammar import Grammar
from ifs_jax.families.lsystem.search import signature, variants
from ifs_jax.families.lsystem.search.signature import Frame
from ifs_jax.families.lsystem.system import LSystem
from ifs_jax.formats.files import replacing
from ifs_jax.inference.polar import Spectra, overlaps
from ifs_jax.parallel import thread_map

_log = logging.getLogger(__name__)
_ROWS_AT_ONCE = 2048

Rows = Int[np.ndarray, " row"]


class Index:
    """Generated grammars are many and seldom needed, so they have a table of their own."""

    def __init__(self, grammars: Sequence[Grammar]) -> None:
        self.known = SignatureTable([grammar for grammar in grammars if not grammar.is_generated])
        self.generated = SignatureTable([grammar for grammar in grammars if grammar.is_generated])


class SignatureTable:
    """One row for each variant of each grammar, at each of its angles and iteration counts."""

    def __init__(self, grammars: Sequence[Grammar]) -> None:
        self.grammars = grammars

    def __len__(self) -> int:
        return len(self.lengths)

    def system(self, row: int) -> LSystem:
        entry, variant, count = self._arrays["forms"][row].tolist()
        return variants.variants(self.grammars[entry])[variant].at(float(self._arrays["angles"][row]), count)

    def frame(self, row: int) -> Frame:
        centre, radius, squeeze = self._frames[row].tolist()
        return Frame(centre, radius.real, squeeze)

    def prior_cost(self, row: int) -> float:
        """Under 1 for an entry as written, and more the further a drawing is from being one. Earlier entries lead."""
        entry, variant, _ = self._arrays["forms"][row].tolist()
        grammar = self.grammars[entry]
        is_bent = len(variants.variants(grammar)[variant].angles) > 1
        return (variant > 0) + is_bent + 3 * grammar.is_generated + entry / len(self.grammars)

    @property
    def entries(self) -> Rows:
        return self._arrays["forms"][:, 0]

    @property
    def squeezes(self) -> Complex[np.ndarray, " row"]:
        return self._frames[:, 2]

    @property
    def lengths(self) -> Float[np.ndarray, " row"]:
        """Of all the strokes together, over the frame's size."""
        return self._arrays["lengths"]

    def spectra(self, rows: Rows | slice) -> Spectra:
        found = self._arrays["spectra"][:, rows].astype(np.float32, order="C")
        found *= self._arrays["units"][rows, None]
        return found.view(np.complex64)

    def ceilings(self, target: Spectra) -> Float[np.ndarray, " row"]:
        """For each row, a correlation that no pose exceeds."""
        parts = (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(self), _ROWS_AT_ONCE))
        sums = [abs(overlaps(self.spectra(part), target)).sum(0).max(1) for part in parts]
        return np.concatenate(sums)

    @property
    def _frames(self) -> Complex[np.ndarray, "row 3"]:
        return self._arrays["frames"].view(np.complex64)

    @functools.cached_property
    def _arrays(self) -> dict[str, np.ndarray]:
        recipe = (
            repr(self.grammars)
            + inspect.getsource(signature)
            + inspect.getsource(variants)
            + inspect.getsource(SignatureTable)
        )
        path = cache_folder() / "index" / f"{hashlib.sha256(recipe.encode()).hexdigest()[:24]}.zlib"
        # zlib's checksum shows any damage, and the index is then built again.
        with contextlib.suppress(OSError, zlib.error):
            return load(zlib.decompress(path.read_bytes()))
        arrays = self._build()
        # Without a writable cache, the only loss is time.
        with contextlib.suppress(InputError), replacing(path) as file:
            file.write(zlib.compress(save(arrays), 0))
        return arrays

    def _build(self) -> dict[str, np.ndarray]:
        _log.info("Indexing %d L-systems; this is done once", len(self.grammars))
        parts = [part for part in thread_map(self._entry_arrays, range(len(self.grammars))) if part]
        return {name: np.concatenate([part[name] for part in parts], int(name == "spectra")) for name in parts[0]}

    def _entry_arrays(self, entry: int) -> dict[str, np.ndarray]:
        forms, angles, strokes, sketches = [], [], [], []
        for variant, form in enumerate(variants.variants(self.grammars[entry])):
            turtle = form.system.turtle
            for angle in form.angles:
                for count in form.iteration_counts:
                    # An entry may be past the limits, or draw nothing, at counts other than its own.
                    with contextlib.suppress(InputError):
                        if len(drawn := turtle.strokes(-angle, count)):
                            sketches.append(signature.of_strokes(drawn))
                            forms.append((entry, variant, count))
                            angles.append(angle)
                            strokes.append(len(drawn))
        if not sketches:
            return {}
        spectra = signature.spectra(sketches).view(np.float32)
        units = abs(spectra).max((0, 2)) / 127
        return {
            "forms": np.array(forms, np.int32),
            "angles": np.array(angles, float),
            "frames": np.array([sketch.frame for sketch in sketches], np.complex64).view(np.float32),
            "lengths": np.divide(strokes, [sketch.frame.size for sketch in sketches], dtype=np.float32),
            "spectra": (spectra / units[:, None]).round().astype(np.int8),
            "units": units,
        }
