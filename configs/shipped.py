"""The first stage of the model that `ifs-jax infer` uses: configs/small.py with the view head, on varied pictures.

python launch.py --config=configs/shipped.py

configs/shipped_affine.py is the second stage.
"""

from ml_collections import ConfigDict

from configs import small


def get_config() -> ConfigDict:
    config = small.get_config()
    config.data.update(julia_count=16_000, restyled_share=0.3, view_count=120_000)
    config.model.update(paradigm="joint", view_shares=6, compact_edges=True, image_size=96, attention_grid=3)
    config.model.update(max_tokens=48, dropout=0.2)
    config.eval.update(validation_pictures=512, refined_pictures=0, lpips_size=0)
    config.train.update(batch_size=12, epochs=14, steps_per_epoch=1000, g2_epochs=0)
    config.train.learning_rate.update(f=2.5e-3, family=2e-3)
    return config
