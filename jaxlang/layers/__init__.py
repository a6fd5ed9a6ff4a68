"""Flax modules that the models are built from. A `key` of None means prediction."""
