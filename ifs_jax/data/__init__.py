"""TFRecord shards and the tf.data pipelines that stream them."""
