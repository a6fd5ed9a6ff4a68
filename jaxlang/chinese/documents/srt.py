"""The prose in SubRip subtitles."""

import regex

from jaxlang.chinese.documents.prose import ProseBuilder

_PART = regex.compile(
    r"""(?x) (?<![^\r\n\ufeff]) (?: [ \t]*+ \d++ \s*+ )? [\d:,. \t]++ --> [^\r\n]*+  # Cue timing.
    | </?[A-Za-z][^<>\r\n]*+> | \{\\[^{}\r\n]*+\}                                    # Styling.
    | (?<line_end> [\r\n]++ | \\N )
    | (?<text> [^\r\n<{\\]++ | . )
    """
)


def read_srt(source: str, start: int, prose: ProseBuilder) -> None:
    for part in _PART.finditer(source, start):
        if part["text"]:
            prose.add_source(part["text"], part.start())
        elif part["line_end"]:
            prose.end_paragraph()
