"""The language detector: lexicons of known words, and a network for the others.

`api` takes a text through these modules in turn:

    tokeniser   cuts it into words, held in `strings`
    scorer      gives each word a penalty for each language, from the first of:
      scripts     the word's script, where only one language uses it
      lexicon     stored penalties of known words
      reranker    the `network`'s logits and the word's other `features`
    aggregate   sums the penalties into the text's scores; `spans` segments it instead

`build` makes the model file.
"""
