"""Building the detector's model file. Prediction imports none of this."""
