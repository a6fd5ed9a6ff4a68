"""Each detector behind one interface, in its most accurate mode. No languages means all its own."""

from collections.abc import Callable
from typing import NamedTuple

Answer = str | None


class System(NamedTuple):
    one: Callable[[str], object]  # The package's own call, for timing.
    many: Callable[[list[str]], list[Answer]]  # Its fastest way from strings to language codes.


def _jaxlang(languages: list[str] | None) -> System:
    from jaxlang import LanguageDetector

    detect = LanguageDetector.load().detect
    return System(lambda text: detect(text, languages), lambda texts: detect(texts, languages))


def _lingua(languages: list[str] | None) -> System:
    from lingua import Language, LanguageDetectorBuilder

    known = {language.iso_code_639_1.name.lower(): language for language in Language.all()}
    codes = {known[code]: ours for code, ours in _their_codes(languages, set(known)).items()}
    detector = (
        LanguageDetectorBuilder.from_languages(*codes).with_preloaded_language_models().build()
    )

    def many(texts: list[str]) -> list[Answer]:
        return [found and codes[found] for found in detector.detect_languages_in_parallel_of(texts)]

    return System(detector.detect_language_of, many)


def _their_codes(languages: list[str] | None, supported: set[str]) -> dict[str, str]:
    """A peer's code for each language that it has. Some call Bokmål "no", or split Chinese."""
    others = {"nb": ["no"], "zh": ["zh-hans", "zh-hant"], "fil": ["tl"]}
    return {
        code: ours
        for ours in languages or supported
        for code in [ours, *others.get(ours, [])]
        if code in supported
    }


def _eldc(languages: list[str] | None) -> System:
    import eldc

    eldc.init()
    codes = _their_codes(languages, set(eldc.LANGUAGES))
    eldc.set_languages(list(codes))
    return System(eldc.detect, lambda texts: list(map(codes.get, map(eldc.detect, texts))))


def _langidentify(languages: list[str] | None) -> System:
    from langidentify import Detector, Language, Model

    known = {language.iso_code: language for language in Language}
    codes = {known[code]: ours for code, ours in _their_codes(languages, set(known)).items()}
    detect = Detector(Model.load_full(list(codes))).detect
    return System(detect, lambda texts: list(map(codes.get, map(detect, texts))))


SYSTEMS = {"jaxlang": _jaxlang, "lingua": _lingua, "eldc": _eldc, "langidentify": _langidentify}
