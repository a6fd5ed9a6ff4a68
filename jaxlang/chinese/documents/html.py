"""The prose in HTML."""

import html
from collections import Counter
from html.parser import HTMLParser

import regex

from jaxlang.chinese.documents.prose import ProseBuilder

CODE_TAGS = frozenset("code kbd samp var tt math".split())
_SKIPPED = CODE_TAGS | {"pre", "script", "style", "textarea", "rt", "rp"}
_INLINE = CODE_TAGS | frozenset(
    "a abbr b bdi bdo big cite data del dfn em font i ins mark q rp rt ruby s small span strike "
    "strong sub sup time u wbr".split()
)
_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())
_RUN = regex.compile(r"(?<gap>[ \t]*+[\r\n]\s*+)|[ \t]++|[^ \t\r\n]++")


class _Parser(HTMLParser):
    def __init__(self, source: str, offset: int, prose: ProseBuilder) -> None:
        super().__init__(convert_charrefs=False)
        self._prose = prose
        self._lines = [offset, *(offset + end.end() for end in regex.finditer("\n", source))]
        self._open: list[tuple[str, bool]] = []  # Each tag, and whether its text is skipped.
        self._counts = Counter[str]()

    def _skipping(self) -> bool:
        return bool(self._open) and self._open[-1][1]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in _INLINE:
            self._prose.end_paragraph()
        elif tag in CODE_TAGS and not self._skipping():
            self._prose.add_code("")
        if tag in ("p", "li", "td", "dd") and self._open and self._open[-1][0] == tag:
            self.handle_endtag(tag)  # Its end tag is optional.
        if tag not in _VOID:
            # A page's own language is often a template's leftover, so only an element's counts.
            japanese = tag != "html" and (dict(attrs).get("lang") or "").lower().startswith("ja")
            self._open.append((tag, self._skipping() or tag in _SKIPPED or japanese))
            self._counts[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        if tag not in _INLINE:
            self._prose.end_paragraph()
        remaining = self._counts[tag] - 1
        while self._counts[tag] > max(remaining, 0):
            self._counts[self._open.pop()[0]] -= 1

    def handle_data(self, data: str) -> None:
        if self._skipping():
            return
        line, column = self.getpos()
        for run in _RUN.finditer(data):
            if run["gap"]:
                self._prose.wrap_line()
            else:
                self._prose.add_source(run[0], self._lines[line - 1] + column + run.start())

    def handle_entityref(self, name: str) -> None:
        if not self._skipping():
            self._prose.add_context(html.unescape(f"&{name};"))

    def handle_charref(self, name: str) -> None:
        self.handle_entityref(f"#{name[:10]}")


def read_html(source: str, start: int, prose: ProseBuilder, end: int | None = None) -> None:
    parser = _Parser(source[start:end], start, prose)
    parser.feed(source[start:end])
    parser.close()
    prose.end_paragraph()
