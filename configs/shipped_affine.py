"""The second stage of the model that `ifs-jax infer` uses: the affine head alone, on configs/shipped.py's encoder.

python launch.py --config=configs/shipped.py
python launch.py --config=configs/shipped_affine.py

configs/shipped_grammars.py is the third stage.
"""

from ml_collections import ConfigDict

from configs import shipped


def get_config() -> ConfigDict:
    config = shipped.get_config()
    config.data.affine_count = 80_000
    config.model.affine_shares = 1
    config.train.update(start_from="runs/shipped/network.safetensors", epochs=0, affine_epochs=9, batch_size=128)
    config.train.learning_rate.affine = 8e-4
    return config
