"""Metrics, and their presentation in a terminal or a page."""
