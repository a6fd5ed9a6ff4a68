"""Filters of several widths over a sequence."""
