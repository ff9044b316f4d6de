"""For code that runs only a few times, which does not repay optimising."""

import jax

OPTIONS = {"xla_backend_optimization_level": 0}


def jit(function, **options):
    return jax.jit(function, compiler_options=OPTIONS, **options)
