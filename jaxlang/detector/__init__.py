"""The language detector: lexicons of known words, and a network for the others."""
