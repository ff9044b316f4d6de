"""Names the card. Without a working driver, JAX would quietly run everything on the CPU."""

from collections.abc import Iterator

import jax

from benchmarks.gpu import Measurement
from ifs_jax.backend import set_up_program


def measurements(small: bool) -> Iterator[Measurement]:
    set_up_program()
    result = f"{jax.device_count()} x {jax.devices()[0].device_kind}, JAX {jax.__version__}"
    yield Measurement("Device", result, None if small else jax.default_backend() == "gpu")
