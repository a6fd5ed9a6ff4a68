"""The training step and prediction, beside PyTorch at its best."""
