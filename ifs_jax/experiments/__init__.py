"""The paper's tables and figures, each by one resumable command."""

from pathlib import Path

from ml_collections import ConfigDict

from ifs_jax.data.tensorflow_on_cpu import naming_faults
from ifs_jax.errors import InputError
from ifs_jax.experiments import challenging, data_size, decoders, encoders, latent_space, photographs
from ifs_jax.experiments.study import Study

EXPERIMENTS = {
    "encoders": encoders.run,
    "decoders": decoders.run,
    "latent_space": latent_space.run,
    "data_size": data_size.run,
    "photographs": photographs.run,
    "challenging": challenging.run,
}


def run_experiments(name: str, config: ConfigDict, workdir: Path) -> None:
    if name not in (*EXPERIMENTS, "all"):
        raise InputError(f"--experiment must be one of {', '.join(EXPERIMENTS)} or all, not {name!r}")
    with naming_faults(workdir):
        study = Study(config, workdir)
        for experiment in EXPERIMENTS.values() if name == "all" else [EXPERIMENTS[name]]:
            experiment(study)
