"""Table 4: random four-rule grammars, supervised and zero-shot. Beside it, the usual grammars split by grammar."""

from ifs_jax.evaluation.judge import ALONE, REFINED
from ifs_jax.evaluation.tables import Table
from ifs_jax.experiments.figures import contact_sheet
from ifs_jax.experiments.study import Study


def run(study: Study) -> None:
    supervised = study.trial(paradigm="l1", lsystem_set="challenging")
    zero_shot = study.trial(paradigm="semi", lsystem_set="paper")
    by_grammar = study.trial(paradigm="semi", lsystem_set="by_grammar")
    study.prepare([supervised, zero_shot, by_grammar], ["lsystem"])

    answers = {}
    for title, trial in {"Supervised": supervised, "Zero-shot": zero_shot}.items():
        answers[title] = study.alone(trial, "lsystem", tested_on=supervised)
        answers[f"{title}, with refinement"] = study.refined(trial, "lsystem", tested_on=supervised)
    if study.config.experiments.searched_pictures:
        answers["Zero-shot, with deep search"] = study.searched_deeply(zero_shot, tested_on=supervised)
    unseen = {ALONE: study.alone(by_grammar, "lsystem"), REFINED: study.refined(by_grammar, "lsystem")}
    sections = {
        "Random four-rule grammars": study.baselines(supervised, "lsystem") | answers,
        "The usual grammars, split by grammar": study.baselines(by_grammar, "lsystem") | unseen,
    }
    tables = [Table(title, {label: each.scores for label, each in rows.items()}) for title, rows in sections.items()]
    columns = {"Input": study.shown_truths(supervised, "lsystem")}
    columns |= {title.replace(", ", ",\n"): result.examples for title, result in answers.items()}
    study.publish("challenging", "Unseen grammars", tables, {"challenging": contact_sheet(columns)})
