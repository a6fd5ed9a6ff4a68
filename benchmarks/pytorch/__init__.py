"""The PyTorch side of every comparison."""
