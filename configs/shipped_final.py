"""The last stage of the model that `ifs-jax infer` uses: g1 briefly sees more of the project's own grammars again.

python launch.py --config=configs/shipped_final.py
cp runs/shipped_final/network.safetensors ifs_jax/models/shipped.safetensors

It starts from the result of configs/shipped_grammars.py.
"""

from ml_collections import ConfigDict

from configs import shipped_grammars


def get_config() -> ConfigDict:
    config = shipped_grammars.get_config()
    config.data.random_grammar_share = 0.4
    config.train.update(start_from="runs/shipped_grammars/network.safetensors", g1_epochs=1, steps_per_epoch=500)
    config.train.learning_rate.g1 = 1e-3
    return config
