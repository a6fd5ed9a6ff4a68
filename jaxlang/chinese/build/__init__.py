"""Building the Chinese model file. Prediction imports none of this."""
