"""The normal form of a word, shared by training and prediction."""

import unicodedata

import regex

_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]*")
# Marks that writers add at will: vowel points, the Arabic stretch, invisible selectors, a
# stress accent on Cyrillic, and the dot that case folding leaves on Turkish İ.
_OPTIONAL = regex.compile(
    r"[[\p{M}&&[\u0590-\u06ff]]\u0640\p{Default_Ignorable_Code_Point}]"
    r"|(?<=\p{Cyrillic})\u0301|(?<=i)\u0307",
    regex.V1,
)
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}])\p{M}+")
_UNACCENTED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ё": "е"})


def normalise_word(word: str, strip_accents: bool = False) -> str:
    """Compose accents, fold case, and keep only letters.

    Letters that share a capital share a form (ß and ss, ς and σ, ı and i), so that a word in
    capitals is the same word.

    >>> normalise_word("L'Été 2"), normalise_word("Straße"), normalise_word("Łódź", True)
    ('lété', 'strasse', 'lodz')
    """
    if word.isascii() and word.isalpha():
        return word.lower()
    if not word.isalpha():
        # Before NFKC, which spells out symbols such as ™ in letters.
        word = "".join(_LETTERS.findall(word))
    word = unicodedata.normalize("NFKC", word).upper().casefold()
    word = _OPTIONAL.sub("", unicodedata.normalize("NFC", word))
    if not word.isalpha():
        word = unicodedata.normalize("NFC", "".join(_LETTERS.findall(word)))
    return without_accents(word) if strip_accents else word


def without_accents(word: str) -> str:
    """A normalised word as it is typed on a keyboard that has no accents."""
    if word.isascii():
        return word
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", bare).translate(_UNACCENTED)
