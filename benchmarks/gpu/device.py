"""Names the card. Without a working driver, JAX would quietly run everything on the CPU."""

from collections.abc import Iterator

import jax

from benchmarks.gpu import Finding
from ifs_jax.backend import set_up_program


def findings(small: bool) -> Iterator[Finding]:
    set_up_program()
    result = f"{jax.device_count()} x {jax.devices()[0].device_kind}, JAX {jax.__version__}"
    yield Finding("Device", result, None if small else jax.default_backend() == "gpu")
