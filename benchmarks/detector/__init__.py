"""The shipped detector beside its peers."""
