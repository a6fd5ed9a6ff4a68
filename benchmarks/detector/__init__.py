"""The shipped detector beside its peers, and the development set that its settings come from."""
