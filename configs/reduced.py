"""The paper's architectures, losses and experiments at a size that a CPU can train.

python launch.py --config=configs/reduced.py --experiment=all
"""

from ml_collections import ConfigDict

from configs import base


def get_config() -> ConfigDict:
    config = base.get_config()
    config.data.julia_train_count = 8000
    config.model.update(
        image_size=64,
        encoder_width=1 / 8,
        own_contrast=True,
        decoder_width=128,
        transformer_layers=2,
        attention_grid=2,
        dropout=0.1,
        generator_widths=(128, 256),
        reconstruction_size=32,
    )
    config.train.update(pretrained="", epochs=5, g2_epochs=1, steps_per_epoch=500, cosine_decay=True)
    # The penalty grows with the square of the tokens for each place, and there are 4 places here instead of 196.
    config.train.attention_weight = 0.01
    config.train.learning_rate.update(f=1e-3, g1=4e-3, g2=1e-3, g3=1e-3)
    config.eval.update(
        validation_pictures=128, test_pictures=500, refined_pictures=100, lpips_size=64, lpips_pictures=100
    )
    # That experiment scores Julia sets only, and this trains in half the time.
    config.experiments.data_size_paradigm = "l2"
    config.experiments.searched_pictures = 40
    return config
