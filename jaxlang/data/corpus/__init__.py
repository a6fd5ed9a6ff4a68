"""Chinese text, from files to windows of tokens."""
