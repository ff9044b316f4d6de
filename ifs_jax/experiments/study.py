"""The runs and results that experiments share. Each is made once and kept, which is what lets them resume."""

import contextlib
import copy
import dataclasses
import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
from filelock import FileLock, Timeout
from matplotlib.figure import Figure
from ml_collections import ConfigDict

from ifs_jax.backend import log_backend
from ifs_jax.data.pipeline import Dataset
from ifs_jax.errors import InputError
from ifs_jax.evaluation.judge import EXAMPLES_KEPT, Judge, Result
from ifs_jax.evaluation.perceptual import load_lpips
from ifs_jax.evaluation.scores import Answers
from ifs_jax.evaluation.tables import FAMILY_TITLES, Table, write_tables
from ifs_jax.experiments.trial import Trial
from ifs_jax.formats.files import replacing
from ifs_jax.formats.system_files import system_from_dict, system_to_dict
from ifs_jax.models.loading import load_network
from ifs_jax.models.network import Network
from ifs_jax.models.spec import PAPER_FAMILIES, PARADIGMS
from ifs_jax.training.fit import WEIGHTS, fit
from ifs_jax.training.settings import check_settings, data_folder, model_spec
from ifs_jax.training.workdir import claim, lock

Results = dict[str, Result]
# Where no grammar matches, the search runs to its end and takes many times as long.
_UNSEEN_REFINED_SHARE = 0.4
_log = logging.getLogger(__name__)


class Study:
    def __init__(self, config: ConfigDict, workdir: Path) -> None:
        log_backend()
        check_settings(config, workdir)
        if not config.eval.refined_pictures:
            raise InputError("experiments report the refinement, so eval.refined_pictures must be at least 1")
        if "julia" not in PARADIGMS.get(config.experiments.data_size_paradigm, ()):
            raise InputError("experiments.data_size_paradigm must be semi, joint or l2")
        self.config, self.lpips = config, load_lpips(config.eval)
        self._workdir, self._usual = workdir, Trial.of(config)
        claim(workdir, config, "runs/*/checkpoints/*")

    def trial(self, **changes: Any) -> Trial:
        return dataclasses.replace(self._usual, **changes)

    def on_at_most(self, pictures: int) -> "Study":
        """The same runs, scored on no more than so many test pictures."""
        study = copy.copy(self)
        study.config = copy.deepcopy(self.config)
        study.config.eval.test_pictures = min(self.config.eval.test_pictures or pictures, pictures)
        return study

    def prepare(self, trials: Sequence[Trial], families: Sequence[str] = PAPER_FAMILIES) -> None:
        """Trains and scores the trials. It passes over those that another command is at, and comes back to them."""
        for timeout in (0, -1):
            for trial in trials:
                with contextlib.suppress(Timeout), lock(self._folder(trial)).acquire(timeout):
                    for family in (family for family in families if family in PARADIGMS[trial.paradigm]):
                        self.alone(trial, family)

    def network(self, trial: Trial) -> Network:
        folder = self._folder(trial)
        with lock(folder):
            # The weights file is the last thing that training writes.
            if (folder / WEIGHTS).is_file():
                return load_network(folder)
            _log.info("Training %s", folder.name)
            network, _ = fit(self._config(trial), folder)
        jax.clear_caches()
        return network

    def dataset(self, trial: Trial, *sources: str) -> Dataset:
        config = self._config(trial)
        return Dataset(config.data, model_spec(config), Path(config.data.folder), sources)

    def alone(self, trial: Trial, family: str, tested_on: Trial | None = None) -> Result:
        """`tested_on` is the trial whose test pictures to use instead."""
        data = tested_on or trial
        name = f"{self._folder(trial).name}.alone.{self._data_name(data, family)}"
        return self.kept(name, lambda: {"": self._judge(data, family).alone(self.network(trial))})[""]

    def refined(self, trial: Trial, family: str, tested_on: Trial | None = None) -> Result:
        data = tested_on or trial

        def refine() -> Results:
            return {"": self._judge(data, family).refined(self.network(trial), self.dataset(trial, family))}

        return self.kept(f"{self._folder(trial).name}.refined.{self._data_name(data, family)}", refine)[""]

    def searched_deeply(self, trial: Trial, tested_on: Trial) -> Result:
        count = self.config.experiments.searched_pictures

        def search() -> Results:
            judge = self._judge(tested_on, "lsystem")
            return {"": judge.searched(self.network(trial), self.dataset(trial, "lsystem"), "deep", count)}

        return self.kept(f"{self._folder(trial).name}.deep{count}.{self._data_name(tested_on, 'lsystem')}", search)[""]

    def baselines(self, trial: Trial, family: str) -> Results:
        return self.kept(f"baselines.{self._data_name(trial, family)}", lambda: self._judge(trial, family).baselines())

    def shown_truths(self, trial: Trial, family: str) -> Answers:
        """The systems behind the examples of each result."""
        return self._judge(trial, family).truths[:EXAMPLES_KEPT]

    def table(self, family: str, trials: Mapping[str, Trial], refined: str, title: str = "") -> Table:
        """The baselines, each trial's network alone, and the one labelled `refined` with refinement."""
        results = self.baselines(trials[refined], family) | {name: self.alone(t, family) for name, t in trials.items()}
        results[f"{refined}, with refinement"] = self.refined(trials[refined], family)
        return Table(title or FAMILY_TITLES[family], {label: result.scores for label, result in results.items()})

    def kept(self, name: str, compute: Callable[[], Results]) -> Results:
        """What `compute` gave before under this name and these evaluation settings, or else gives now."""
        settings = hashlib.sha256(self.config.eval.to_json(sort_keys=True).encode()).hexdigest()[:12]
        path = self._workdir / "scores" / settings / f"{name}.json"
        with FileLock(path.with_suffix(".lock")):
            if not path.is_file():
                _log.info("Scoring %s", name)
                text = json.dumps(compute(), default=system_to_dict)
                with replacing(path) as file:
                    file.write(text.encode())
        return {
            label: Result(scores, [system_from_dict(fields) if fields else None for fields in examples])
            for label, (scores, examples) in json.loads(path.read_text()).items()
        }

    def publish(self, name: str, title: str, tables: Iterable[Table], figures: Mapping[str, Figure]) -> None:
        """`figures` are keyed by their files' stems."""
        folder = self._workdir / "results"
        folder.mkdir(exist_ok=True)
        for stem, figure in figures.items():
            figure.savefig(folder / f"{stem}.png")
        write_tables(folder / name, title, list(tables), self._size(), [f"{stem}.png" for stem in figures])
        _log.info("Wrote %s, with its CSV file and figures", folder / f"{name}.md")

    def _size(self) -> str:
        model, train, settings = self.config.model, self.config.train, self.config.eval
        epoch = f" of {train.steps_per_epoch:,} steps" if train.steps_per_epoch else ""
        some = f", for the first {settings.lpips_pictures:,} pictures" if settings.lpips_pictures else ""
        return (
            f"Size: {model.image_size} px, encoders at {model.encoder_width:.1%} of their width from "
            f"{'ImageNet' if train.pretrained else 'random'} weights, g1 {model.decoder_width} wide, "
            f"{train.epochs} + {train.g2_epochs} epochs{epoch}."
        ) + (f"\nLPIPS is on VGG16 at {settings.lpips_size} px{some}." if settings.lpips_size else "")

    def _config(self, trial: Trial) -> ConfigDict:
        config = trial.applied_to(self.config)
        config.data.folder = str(data_folder(config.data, self._workdir))
        if trial.lsystem_set != "paper":
            config.eval.refined_pictures = max(round(config.eval.refined_pictures * _UNSEEN_REFINED_SHARE), 1)
        return config

    def _judge(self, trial: Trial, family: str) -> Judge:
        return Judge(self.dataset(trial, family), family, self._config(trial).eval, self.lpips)

    def _folder(self, trial: Trial) -> Path:
        return self._workdir / "runs" / trial.name(self._usual)

    @staticmethod
    def _data_name(trial: Trial, family: str) -> str:
        return f"julia_{trial.julia_count}" if family == "julia" else f"lsystem_{trial.lsystem_set}"
