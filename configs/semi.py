"""The paper's semi-supervised recipe at full size. It needs a GPU to finish in reasonable time.

python launch.py --config=configs/semi.py
"""

from ml_collections import ConfigDict

from configs import base


def get_config() -> ConfigDict:
    return base.get_config()
