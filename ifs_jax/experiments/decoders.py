"""Table 3: the LSTM against the Transformer."""

from ifs_jax.experiments.figures import contact_sheet
from ifs_jax.experiments.study import Study
from ifs_jax.models.autoencoder import parameter_count


def run(study: Study) -> None:
    trials = {title: study.trial(decoder=title.lower(), paradigm="semi") for title in ("LSTM", "Transformer")}
    study.prepare(list(trials.values()))
    tables = [study.table(family, trials, "LSTM") for family in ("lsystem", "julia")]
    columns = {"Input": study.shown_truths(trials["LSTM"], "lsystem")}
    for title, trial in trials.items():
        tables[0].rows[title]["parameters"] = parameter_count(study.network(trial).variables["params"]["g1"])
        columns[title] = study.alone(trial, "lsystem").examples
    columns["LSTM, with refinement"] = study.refined(trials["LSTM"], "lsystem").examples
    study.publish("decoders", "Sequence decoders", tables, {"decoders": contact_sheet(columns)})
