"""Figure 5: the latent space with and without the unlabelled pictures."""

import numpy as np
from jaxtyping import Float, Int
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.metrics import silhouette_score
from sklearn.neighbors import NearestNeighbors

from ifs_jax.evaluation.baselines import unit_pixels
from ifs_jax.evaluation.scores import Scores
from ifs_jax.evaluation.split import Split
from ifs_jax.evaluation.tables import FAMILY_TITLES, Table
from ifs_jax.experiments.study import Study
from ifs_jax.models.spec import PAPER_FAMILIES, PARADIGMS

Latents = Float[np.ndarray, "picture channel"]
_SOURCES = {family: FAMILY_TITLES[family] for family in PAPER_FAMILIES} | {"unlabelled": "Unlabelled"}
_LSYSTEM, _UNLABELLED = 1, 2
_MOST_PICTURES, _NEIGHBOURS = 1000, 10


def run(study: Study) -> None:
    trials = {trial.title: trial for trial in (study.trial(paradigm="joint"), study.trial(paradigm="semi"))}
    study.prepare(list(trials.values()))
    dataset, limit = study.dataset(study.trial(), *_SOURCES), study.config.eval.test_pictures or _MOST_PICTURES
    splits = [Split(dataset, source, "test" if source in PAPER_FAMILIES else "train", limit) for source in _SOURCES]
    batches = [(index, batch) for index, split in enumerate(splits) for batch in split.batches()]
    sources = np.concatenate([np.full(len(batch["image"]), index) for index, batch in batches])
    grammars = np.array([text.partition(b"grammar")[2] for _, batch in batches for text in batch.get("caption", [])])

    spaces = {"Pixels": np.concatenate([unit_pixels(batch["image"]) for _, batch in batches])}
    figure = Figure((10, 5), layout="constrained")
    for axes, (title, trial) in zip(figure.subplots(1, 2), trials.items(), strict=True):
        network = study.network(trial)
        spaces[title] = np.concatenate([network.features(batch["image"]).mean((1, 2)) for _, batch in batches])
        shown = sources < len(PARADIGMS[trial.paradigm])
        points = TSNE(perplexity=min(30, shown.sum() / 3), random_state=0).fit_transform(spaces[title][shown])
        for index in np.unique(sources[shown]):
            axes.scatter(*points[sources[shown] == index].T, s=5, label=list(_SOURCES.values())[index])
        axes.set(title=title, xticks=[], yticks=[])
    axes.legend(markerscale=3)

    mixing = Table("Neighbourhoods", {title: _mixing(space, sources, grammars) for title, space in spaces.items()})
    results = [study.table(family, trials, study.trial(paradigm="semi").title) for family in PAPER_FAMILIES]
    study.publish("latent_space", "The latent space", [mixing, *results], {"latent_space": figure})


def _mixing(latents: Latents, sources: Int[np.ndarray, " picture"], grammars: np.ndarray) -> Scores:
    """The paper's reading of its plot in numbers, taken in the space itself: t-SNE does not keep distances."""
    labelled = sources != _UNLABELLED
    families = sources[labelled]
    return {
        "pictures": len(latents),
        "between_families": float((families[_neighbours(latents[labelled])] != families[:, None]).mean()),
        "near_unlabelled": float((sources[_neighbours(latents)[labelled]] == _UNLABELLED).mean()),
        "silhouette": float(silhouette_score(latents[labelled], families)),
        "same_grammar": float((grammars[_neighbours(latents[sources == _LSYSTEM])[:, 0]] == grammars).mean()),
    }


def _neighbours(latents: Latents) -> Int[np.ndarray, "picture neighbour"]:
    return NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(latents) - 1)).fit(latents).kneighbors()[1]
