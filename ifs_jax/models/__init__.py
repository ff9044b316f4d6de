"""Pure Flax modules: the encoder f and the heads g1, g2 and g3."""
