"""Pallas kernels for NVIDIA's Hopper GPUs (H100, H200), on the Mosaic GPU back end."""
