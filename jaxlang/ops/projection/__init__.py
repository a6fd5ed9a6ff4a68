"""A linear layer over a sequence of embeddings."""
