"""L1 alone, at full size: L-system pictures and the sequence head.

python launch.py --config=configs/l1.py
"""

from ml_collections import ConfigDict

from configs import base


def get_config() -> ConfigDict:
    config = base.get_config()
    config.model.paradigm = "l1"
    return config
