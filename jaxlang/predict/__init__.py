"""Using trained models on text."""
