"""The Transformer's position-wise block."""
