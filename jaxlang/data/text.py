"""The normal forms of a text, shared by training and prediction."""

import unicodedata
from functools import lru_cache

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


def normalise_text(text: str, strip_accents: bool = False) -> str:
    """Normalises a text and keeps its digits, punctuation and spaces.

    Args:
        text: Any text.
        strip_accents: Whether to drop the accents of Latin and Greek letters.

    Returns:
        The text, composed and case-folded, with single spaces and no invisible characters.

    >>> normalise_text("  Straße\\t１２-B "), normalise_text("L'Été", True)
    ('strasse 12-b', "l'ete")
    """
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if text.isascii() and text.isprintable():
        return text.lower()
    return "".join(normalise_character(character, strip_accents) for character in text)


@lru_cache(1 << 16)
def normalise_character(character: str, strip_accents: bool) -> str:
    """One character's part in `normalise_text`. It needs no context, so a table can stand in."""
    if unicodedata.category(character)[0] == "C" or _OPTIONAL.match(character):
        return ""
    if strip_accents and "\u0300" <= character <= "\u036f":
        return ""
    folded = _fold(character)
    return without_accents(folded) if strip_accents else folded


def _fold(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).upper().casefold().replace("i\u0307", "i")
    return unicodedata.normalize("NFC", text)


def words_of(text: str) -> list[str]:
    """Each run of letters, with its accents composed and its case folded.

    Letters that share a capital share a form (ß and ss, ς and σ, ı and i), so that a word in
    capitals is the same word.
    """
    if text.isascii():
        return _LETTERS.findall(text.lower())
    # Symbols go before NFKC, which would spell out ™ and its like in letters.
    text = " ".join(_LETTERS.findall(_OPTIONAL.sub("", unicodedata.normalize("NFC", text))))
    return _LETTERS.findall(_fold(text))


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
