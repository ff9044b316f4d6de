"""L1 + L2, at full size: both families, with no reconstruction and no unlabelled pictures.

python launch.py --config=configs/joint.py
"""

from ml_collections import ConfigDict

from configs import base


def get_config() -> ConfigDict:
    config = base.get_config()
    config.model.paradigm = "joint"
    return config
