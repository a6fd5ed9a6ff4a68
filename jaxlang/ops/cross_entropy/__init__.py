"""A linear layer, softmax and cross-entropy in one, for vocabularies of thousands."""
