"""From files to arrays. Nothing here imports JAX.

lines, tables      read a text file, and split it into cells
text, vocabulary   normalise a text, and number its characters
words/             labelled texts from a user's file or from wordfreq, and their splits
corpus/            Chinese text: cleaned, encoded once, and cut into windows
order              the shuffled order of examples
packing            compresses integer arrays for a model file
"""
