"""The signatures of every drawing of a set of grammars, worked out once and kept on disk."""

import contextlib
import hashlib
import inspect
import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from ifs_jax.backend import cache_folder
from ifs_jax.errors import InputError
from ifs_jax.inference.lsystem import signature
from ifs_jax.inference.lsystem.signature import Signature
from ifs_jax.inference.lsystem.variants import variants
from ifs_jax.parallel import thread_map
from ifs_jax.systems import LSystem
from ifs_jax.systems.grammar import Grammar

_log = logging.getLogger(__name__)


class Index:
    def __init__(self, grammars: Sequence[Grammar]) -> None:
        others = [variants(grammar) for grammar in grammars]
        # Every entry as written comes before any variant, so that ties go to the better name.
        forms = [forms[0] for forms in others] + [form for forms in others for form in forms[1:]]
        self._rows = [
            (form, angle, count) for form in forms for angle in form.angles for count in form.iteration_counts
        ]
        key = hashlib.sha256((repr(forms) + inspect.getsource(signature)).encode()).hexdigest()[:24]
        arrays = self._cached(cache_folder() / "index" / f"{key}.safetensors")
        self.spectra = arrays["spectra"].astype(np.float32).view(np.complex64)
        self._circles = arrays["circles"]

    def system(self, row: int) -> LSystem:
        grammar, angle, count = self._rows[row]
        return grammar.at(angle, count)

    def signature(self, row: int) -> Signature:
        x, y, radius = self._circles[row].tolist()
        return Signature(self.spectra[:, row].T, complex(x, y), radius)

    def _cached(self, path: Path) -> dict[str, np.ndarray]:
        with contextlib.suppress(OSError, SafetensorError):
            return load_file(path)
        arrays = self._build()
        # Without a writable cache, the only loss is time.
        with contextlib.suppress(OSError, SafetensorError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as drafts:
                save_file(arrays, Path(drafts) / path.name)
                (Path(drafts) / path.name).replace(path)
        return arrays

    def _build(self) -> dict[str, np.ndarray]:
        _log.info("Indexing %d L-system drawings; this is done once", len(self._rows))
        spectra = np.zeros((signature.HARMONICS, len(self._rows), signature.RINGS), np.complex64)
        circles = np.ones((len(self._rows), 3))

        def fill(rows: np.ndarray) -> None:
            for row in rows:
                # An entry may be past the limits, or draw nothing, at counts other than its own.
                with contextlib.suppress(InputError):
                    if len(strokes := self.system(row).screen_strokes()):
                        spectrum, centre, radius = signature.of_strokes(strokes)
                        spectra[:, row], circles[row] = spectrum.T, (centre.real, centre.imag, radius)

        list(thread_map(fill, np.array_split(np.arange(len(self._rows)), 128)))
        return {"spectra": spectra.view(np.float32).astype(np.float16), "circles": circles}
