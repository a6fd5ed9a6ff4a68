"""Labelled words, and their splits."""
