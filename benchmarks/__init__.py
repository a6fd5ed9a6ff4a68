"""Measurements of jaxlang beside its peers. Run each module with `python -m`."""
