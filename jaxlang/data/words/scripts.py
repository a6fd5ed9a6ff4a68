"""Which of wordfreq's languages are written in which script."""

_LANGUAGES = {
    "Cyrillic": "bg mk ru uk",
    "Greek": "el",
    "Arabic": "ar fa ur",
    "Hebrew": "he",
    "Devanagari": "hi",
    "Bengali": "bn",
    "Tamil": "ta",
    "Hangul": "ko",
    "Han": "ja zh",
    "Hiragana": "ja",
    "Katakana": "ja",
}
SCRIPTS = ("Latin", *_LANGUAGES)


def scripts_of(language: str) -> list[str]:
    return [name for name, codes in _LANGUAGES.items() if language in codes.split()] or ["Latin"]
