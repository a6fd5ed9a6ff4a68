"""A masked GRU or LSTM over time."""
