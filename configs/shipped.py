"""The model that `ifs-jax infer` uses: configs/small.py on more pictures, in more varied looks.

python launch.py --config=configs/shipped.py
cp runs/shipped/network.safetensors ifs_jax/models/shipped.safetensors
"""

from ml_collections import ConfigDict

from configs import small


def get_config() -> ConfigDict:
    config = small.get_config()
    config.data.update(julia_count=40_000, restyled_share=0.3)
    config.model.update(max_tokens=48, dropout=0.3)
    config.eval.validation_pictures = 512
    config.train.update(epochs=10, steps_per_epoch=1000)
    return config
