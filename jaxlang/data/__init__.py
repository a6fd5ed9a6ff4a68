"""From files to arrays. Nothing here imports JAX.

lines, tables      read a text file, and split it into cells
text, vocabulary   normalise a text, and number its characters
words/             labelled texts from a user's file or from wordfreq, and their splits
corpus/            Chinese text: cleaned, encoded once, and cut into windows
order              the shuffled order of examples
packing            compresses integer arrays for a model file
"""

from typing import TYPE_CHECKING

from jaxlang.lazy import lazy_attributes

if TYPE_CHECKING:
    from jaxlang.data import text as text
    from jaxlang.data import vocabulary as vocabulary
else:
    __getattr__, __dir__ = lazy_attributes(
        __name__, {"text": "jaxlang.data.text", "vocabulary": "jaxlang.data.vocabulary"}
    )
