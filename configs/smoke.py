"""Every stage on a tiny model, in a minute or two. Its results mean nothing.

python launch.py --config=configs/smoke.py
"""

from ml_collections import ConfigDict

from configs import small


def get_config() -> ConfigDict:
    config = small.get_config()
    config.data.update(julia_count=100, grammar_count=3, unlabelled_count=32, challenging_count=100, affine_count=32)
    config.model.update(image_size=64, compact_width=8, decoder_width=32, attention_grid=2, reconstruction_size=16)
    config.model.update(encoder_width=1 / 16, affine_shares=1)
    config.train.update(batch_size=8, epochs=2, affine_epochs=1, steps_per_epoch=20, log_every=5)
    # Without LPIPS, nothing is downloaded.
    config.eval.update(validation_pictures=16, test_pictures=16, refined_pictures=1, lpips_size=0)
    config.experiments.searched_pictures = 0
    return config
