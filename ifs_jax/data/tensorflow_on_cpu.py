"""TensorFlow with every GPU hidden from it. The package imports TensorFlow from here and nowhere else."""

import tensorflow as tf
import tensorflow_datasets as tfds

tf.config.set_visible_devices([], "GPU")

__all__ = ["tf", "tfds"]
