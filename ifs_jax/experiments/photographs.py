"""Figure 7: natural photographs, through a Laplacian edge filter, to L-systems."""

from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image, ImageOps

from ifs_jax.data.drawing import PAPER_SIZE, to_size
from ifs_jax.errors import InputError
from ifs_jax.evaluation.baselines import trivial_guesses
from ifs_jax.evaluation.judge import ALONE, REFINED
from ifs_jax.evaluation.refinement import refined_guesses
from ifs_jax.evaluation.scores import Guesses, picture_scores
from ifs_jax.evaluation.split import Split
from ifs_jax.evaluation.tables import Table
from ifs_jax.experiments.figures import contact_sheet
from ifs_jax.experiments.study import Study
from ifs_jax.pictures.edges import edge_picture
from ifs_jax.pictures.files import picture_files, read_picture

# Those of scikit-image's photographs that have detail at many scales.
_SAMPLES = ("retina", "microaneurysms", "grass", "gravel", "hubble_deep_field", "chelsea")
_MOST_SHOWN = 8


def run(study: Study) -> None:
    settings, trial = study.config.eval, study.trial(paradigm="semi")
    photographs = _photographs(settings.photograph_folder, settings.refined_pictures)
    edges = [edge_picture(photograph) for photograph in photographs]
    pictures = [np.asarray(picture) for picture in edges]
    inputs = [np.asarray(to_size(picture, study.config.model.image_size))[None] for picture in edges]
    network, training = study.network(trial), Split(study.dataset(trial, "lsystem"), "lsystem", "train")

    guesses = trivial_guesses(training, inputs)
    guesses[ALONE] = Guesses([network.lsystems(network.features(each), settings.beam_width)[0][0] for each in inputs])
    guesses[REFINED] = refined_guesses(network, training, pictures)
    rows = {
        label: {"pictures": len(pictures)} | picture_scores(pictures, each.systems, study.lpips)
        for label, each in guesses.items()
    }
    columns = {"Photograph": [np.asarray(photograph) for photograph in photographs], "Edges": pictures}
    answers = {label: guesses[label].systems for label in (ALONE, REFINED)}
    sheet = contact_sheet({title: items[:_MOST_SHOWN] for title, items in (*columns.items(), *answers.items())})
    table = Table("Redrawings against the edge pictures", rows)
    study.publish("photographs", "Natural photographs", [table], {"photographs": sheet})


def _photographs(folder: str, limit: int) -> list[Image.Image]:
    """Their middle squares."""
    if folder and not picture_files(Path(folder)):
        raise InputError(f"eval.photograph_folder: {folder} holds no pictures")
    samples = (Image.fromarray(getattr(skimage.data, name)()).convert("RGB") for name in _SAMPLES[:limit])
    chosen = map(read_picture, picture_files(Path(folder))[:limit]) if folder else samples
    return [ImageOps.fit(photograph, (PAPER_SIZE, PAPER_SIZE)) for photograph in chosen]
