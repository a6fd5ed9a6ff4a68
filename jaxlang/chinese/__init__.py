"""The Chinese predictor: blanks, input and typos."""
