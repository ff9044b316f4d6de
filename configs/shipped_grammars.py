"""The third stage of the model that `ifs-jax infer` uses: g1 alone, on a stream of random grammars.

python launch.py --config=configs/shipped_grammars.py

It starts from the result of configs/shipped_affine.py, and configs/shipped_final.py follows it.
"""

from ml_collections import ConfigDict

from configs import shipped_affine


def get_config() -> ConfigDict:
    config = shipped_affine.get_config()
    config.data.random_grammar_share = 0.75
    config.train.update(start_from="runs/shipped_affine/network.safetensors", affine_epochs=0, g1_epochs=6)
    config.train.batch_size = 64
    config.train.learning_rate.g1 = 4e-3
    return config
