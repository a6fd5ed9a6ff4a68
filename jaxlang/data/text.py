"""The normal form of a word, shared by training and prediction."""

import unicodedata

import regex

_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]*")
# Marks that writers add at will: vowel points, the Arabic stretch, soft hyphens and other
# invisible characters, and a stress accent on Cyrillic.
_OPTIONAL = regex.compile(
    r"[[\p{M}&&[\u0590-\u06ff]]\u0640\p{Default_Ignorable_Code_Point}]|(?<=\p{Cyrillic})\u0301",
    regex.V1,
)
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{M}+")
_UNACCENTED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ё": "е"})


def words_of(text: str) -> list[str]:
    """Each run of letters, with its accents composed and its case folded.

    Letters that share a capital share a form (ß and ss, ς and σ, ı and i), so that a word in
    capitals is the same word.
    """
    if text.isascii():
        return _LETTERS.findall(text.lower())
    # Symbols go before NFKC, which would spell out ™ and its like in letters.
    text = " ".join(_LETTERS.findall(_OPTIONAL.sub("", unicodedata.normalize("NFC", text))))
    text = unicodedata.normalize("NFKC", text).upper().casefold().replace("i\u0307", "i")
    return _LETTERS.findall(unicodedata.normalize("NFC", text))


def normalise_word(word: str, strip_accents: bool = False) -> str:
    """Normalises a word as the models of wordfreq's words expect it.

    Args:
        word: Any text.
        strip_accents: Whether to drop the accents of Latin and Greek letters too.

    Returns:
        Its letters and their marks, composed and case-folded.

    >>> normalise_word("L'Été 2"), normalise_word("Straße"), normalise_word("Łódź", True)
    ('lété', 'strasse', 'lodz')
    """
    word = "".join(words_of(word))
    return without_accents(word) if strip_accents else word


def without_accents(word: str) -> str:
    """A normalised word as it is typed on a keyboard that has no accents."""
    if word.isascii():
        return word
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", bare).translate(_UNACCENTED)
