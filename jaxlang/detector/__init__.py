"""The language detector: a lexicon of known words, and an n-gram model for the others.

`api` takes each batch of `texts` through these modules, as whole arrays and with no JAX:

    tokeniser     blanks `markup`, and cuts the rest into words, held in `strings`
    lexicon       finds each word's penalty for each language, through a `key_table`
    main_script   chooses the script of a text that has several
    scorer        `sums` the penalties, with those of `ngrams` where the known words leave doubt
    refusal       rules out text in an unlisted language, or in none
    scores        turns the sums into answers; `spans` segments a text instead

`network_scorer` and `format_1` stand in for `scorer` with a word classifier and with the files of
release 0.1. `build` makes the model file.
"""
