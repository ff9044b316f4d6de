"""The paper's data and losses with a model that trains on a laptop.

python launch.py --config=configs/small.py
"""

from ml_collections import ConfigDict

from configs import base


def get_config() -> ConfigDict:
    config = base.get_config()
    config.model.update(
        encoder="compact",
        image_size=128,
        encoder_width=1 / 8,
        own_contrast=True,
        transformer_layers=2,
        decoder_width=128,
        attention_grid=4,
        dropout=0.1,
        generator_widths=(128, 256),
        reconstruction_size=32,
    )
    config.train.update(epochs=10, g2_epochs=1, pretrained="", alpha=0.7, attention_weight=0.01, cosine_decay=True)
    config.train.learning_rate.update(f=2e-3, g1=3e-3, g2=1e-3, g3=1e-3)
    config.eval.update(validation_pictures=256, refined_pictures=100, lpips_size=64, lpips_pictures=200)
    return config
