"""L2 alone, at full size: Julia sets and the Julia head.

python launch.py --config=configs/l2.py
"""

from ml_collections import ConfigDict

from configs import base


def get_config() -> ConfigDict:
    config = base.get_config()
    config.model.paradigm = "l2"
    return config
