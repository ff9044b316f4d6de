"""The train step of configs/semi.py: its time and memory, and whether it repeats and resumes to the bit."""

import time
from collections.abc import Iterator

import jax

from benchmarks.gpu import Measurement
from benchmarks.gpu.trainer import Trainer, finite, identical, on_devices, set_up
from benchmarks.speed import duration, timed
from configs import semi, smoke
from ifs_jax.devices import spread

_TIMED_STEPS = 20


def measurements(small: bool, precision: str) -> Iterator[Measurement]:
    set_up()
    config = (smoke if small else semi).get_config()
    config.model.affine_shares, config.train.bfloat16 = 0, precision == "bfloat16"
    trainer, title = Trainer(config), "A stand-in for the paper's step" if small else "The paper's step"
    start = trainer.start()
    state, batch = on_devices(start), spread(trainer.batch)
    compiling = timed(lambda: trainer.step.lower(state, batch, alone="").compile())
    state, _ = jax.block_until_ready(trainer.step(state, batch, alone=""))

    started = time.perf_counter()
    for _ in range(_TIMED_STEPS):
        state, metrics = trainer.step(state, batch, alone="")
    jax.block_until_ready(state)
    seconds = (time.perf_counter() - started) / _TIMED_STEPS
    work = f"{title} in {precision}, {config.train.batch_size} pictures from each source"
    yield Measurement(work, f"{duration(seconds)}, after {duration(compiling)} to compile")
    if memory := jax.devices()[0].memory_stats():
        yield Measurement("... its peak memory on the device", f"{memory['peak_bytes_in_use'] / 1e9:.1f} GB")
    yield finite(f"... after {_TIMED_STEPS + 1} steps", state, metrics)
    del state

    end, _ = trainer.advance(start, 4)
    yield identical("... four steps, taken twice", trainer.advance(start, 4)[0], end)
    resumed, _ = trainer.advance(trainer.through_a_checkpoint(trainer.advance(start, 2)[0]), 2)
    yield identical("... and with a checkpoint between them", resumed, end)
