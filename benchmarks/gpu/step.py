"""The arithmetic of the train step, on the model of configs/smoke.py, which a CPU can follow."""

from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.gpu import Measurement, at_most
from benchmarks.gpu.trainer import Trainer, finite, identical, on_devices, set_up
from configs import smoke
from ifs_jax.devices import spread
from ifs_jax.training.phases import LONE_SOURCES


def measurements(small: bool) -> Iterator[Measurement]:
    set_up()
    factors = np.random.default_rng(0).normal(size=(2, 512, 512)).astype(np.float32)
    exact = np.matmul(*factors.astype(float))
    error = abs(np.asarray(jnp.matmul(*factors)) - exact).max() / abs(exact).max()
    # TensorFloat-32 would give more than 1e-4.
    yield at_most("Relative error of a float32 matrix product", error, 1e-5)

    config = smoke.get_config()
    config.train.cosine_decay = False
    trainer = Trainer(config)
    start = trainer.start()
    _, first = trainer.advance(start, 1)
    middle, _ = trainer.advance(start, 10)
    end, last = trainer.advance(start, 20)
    yield finite("Small model, 20 steps", end, last)
    yield Measurement(
        "... its loss falls", f"{first['total']:.3g} to {last['total']:.3g}", last["total"] < first["total"]
    )

    for head, source in LONE_SOURCES.items():
        batch = spread(trainer.batch._replace(pictures=trainer.batch.pictures[:, trainer.spec.shares(source)]))
        yield finite(f"... a step of the {head} head alone", trainer.step(on_devices(end), batch, alone=head))

    _, on_cpu = trainer.step(*jax.device_put(jax.tree.map(np.array, (start, trainer.batch)), jax.devices("cpu")[0]))
    yield at_most("... its losses and gradient norm beside a CPU's", _largest_gap(first, on_cpu), 1e-3)

    # A resumed run compiles its step again, and must be given the same kernels.
    jax.clear_caches()
    resumed, _ = Trainer(config).advance(trainer.through_a_checkpoint(middle), 10)
    yield identical("... compiled again and resumed from a checkpoint", resumed, end)

    config.train.bfloat16 = True
    _, halved = Trainer(config).advance(start, 1)
    both = {name: first[name] for name in ("total", "gradient_norm")}
    yield at_most("... its loss and gradient norm in bfloat16, beside float32's", _largest_gap(both, halved), 0.05)


def _largest_gap(expected: dict[str, float], measured: dict[str, float]) -> float:
    return float(np.max([abs(float(measured[name]) / value - 1) for name, value in expected.items()]))
