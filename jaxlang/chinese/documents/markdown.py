"""The prose in Markdown: CommonMark, with tables, strikethrough and front matter."""

from bisect import bisect_right
from functools import cache

import regex
from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_inline import StateInline, text
from markdown_it.token import Token

from jaxlang.chinese.documents.html import CODE_TAGS, read_html
from jaxlang.chinese.documents.prose import ProseBuilder

_FRONT_MATTER = regex.compile(
    r"""(?xs) (---|\+\+\+) [ \t]*+ [\r\n]++ (?= ["\w-]++ [ ]*+ [:=] | [\#\[] \p{Latin} )
    .*? [\r\n] (?: \1 | \.\.\. ) [ \t]*+ (?= [\r\n] | \Z )"""
)
_LINE_END = regex.compile(r"\r\n?|\n")
# A block loses its indentation and markers, and a table cell the backslash before a bar.
_UNCHANGED = regex.compile(r"[^\s|][^\n|]*")
_TAG = regex.compile(r"<(/?)(\w+)")


def _located_text(state: StateInline, silent: bool) -> bool:
    """markdown-it's rule for plain text, noting the position that its tokens lack."""
    start = state.pos
    if not text(state, True):
        return False
    if not silent:
        token = state.push("prose", "", 0)
        token.content, token.meta = state.src[start : state.pos], {"start": start}
    return True


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"store_labels": True}).enable(["table", "strikethrough"])
    parser.inline.ruler.at("text", _located_text)
    return parser


class _Block:
    """Maps offsets in an inline token's content to the document."""

    def __init__(self, content: str, source: str, start: int, end: int) -> None:
        self.end = start
        self._starts, self._shifts = [-1], list[int | None]([None])
        for piece in _UNCHANGED.finditer(content):
            found = source.find(piece[0], self.end, end)
            self._starts.append(piece.start())
            self._shifts.append(None if found < 0 else found - piece.start())
            self.end = max(self.end, found + len(piece[0]) if found >= 0 else 0)

    def offset(self, position: int) -> int | None:
        shift = self._shifts[bisect_right(self._starts, position) - 1]
        return None if shift is None else position + shift


def _is_label(link: Token, inside: list[Token]) -> bool:
    """The text of `[label]` also names its target, so an edit would break the link."""
    return link.meta.get("label") == normalizeReference("".join(t.content for t in inside))


def _read_inline(tokens: list[Token], block: _Block, source: str, prose: ProseBuilder) -> None:
    in_code, locked_until = False, 0
    for i, token in enumerate(tokens):
        if token.type == "html_inline":
            tag = _TAG.match(token.content.lower())
            if tag and tag[2] in CODE_TAGS and (in_code := not tag[1]):
                prose.add_code("")
            elif tag and tag[2] == "br":
                prose.end_paragraph()
        elif in_code:
            continue
        elif token.type == "link_open":
            close = next(j for j in range(i, len(tokens)) if tokens[j].type == "link_close")
            if token.info == "auto" or _is_label(token, tokens[i + 1 : close]):
                locked_until = close
        elif token.type == "prose" and i >= locked_until:
            for run in regex.finditer(r"\s+|\||[^\s|]+", token.content):
                offset = block.offset(token.meta["start"] + run.start())
                if offset is not None and source.startswith(run[0], offset):
                    prose.add_source(run[0], offset)
                else:
                    prose.add_context(run[0])
        elif token.type in ("prose", "text"):
            prose.add_context(token.content)
        elif token.type in ("code_inline", "image"):
            prose.add_code(token.content)
        elif token.type == "softbreak":
            prose.wrap_line()
        elif token.type == "hardbreak":
            prose.end_paragraph()
    prose.end_paragraph()


def read_markdown(source: str, start: int, prose: ProseBuilder) -> None:
    if front_matter := _FRONT_MATTER.match(source, start):
        start = front_matter.end()
    lines = [start, *(end.end() for end in _LINE_END.finditer(source, start)), len(source)]
    done = start
    for token in _parser().parse(source[start:]):
        if token.map is None:
            continue
        first, end = (lines[number] for number in token.map)
        if token.type == "html_block":
            read_html(source, first, prose, end)
        elif token.type == "inline":
            block = _Block(token.content, source, max(first, done), end)
            _read_inline(token.children or [], block, source, prose)
            done = block.end
