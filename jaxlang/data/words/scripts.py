"""Which languages are written in which script."""

# Model files hold positions in this table, so a new script goes at its end.
_LANGUAGES = {
    "Latin": "crh sr uz",  # And every language that is not named below.
    "Cyrillic": "ab av ba be bg bua ce crh cv kaa kk kv ky mhr mk mn myv os ru sah sr tg tt tyv "
    "udm uk uz",
    "Arabic": "ar ckb fa ps sd ug ur",
    "Devanagari": "hi mai mr ne",
    "Bengali": "as bn",
    "Hebrew": "he yi",
    "Ethiopic": "am ti",
    "Tibetan": "bo dz",
    "Han": "ja zh",
    "Hiragana": "ja",
    "Katakana": "ja",
    "Hangul": "ko",
    "Greek": "el",
    "Armenian": "hy",
    "Georgian": "ka",
    "Gujarati": "gu",
    "Gurmukhi": "pa",
    "Oriya": "or",
    "Tamil": "ta",
    "Telugu": "te",
    "Kannada": "kn",
    "Malayalam": "ml",
    "Sinhala": "si",
    "Thaana": "dv",
    "Thai": "th",
    "Lao": "lo",
    "Khmer": "km",
    "Myanmar": "my",
    "Canadian_Aboriginal": "iu",
}
SCRIPTS = tuple(_LANGUAGES)


def scripts_of(language: str) -> list[str]:
    """The Unicode names of the scripts that the language with this code is written in."""
    return [name for name, codes in _LANGUAGES.items() if language in codes.split()] or ["Latin"]
