"""A task owns its data, its loss and its metrics."""
