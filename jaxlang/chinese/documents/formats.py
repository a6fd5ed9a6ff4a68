"""From a document in any text format to its prose."""

import regex

from jaxlang.chinese.documents.html import read_html
from jaxlang.chinese.documents.japanese import japanese_spans
from jaxlang.chinese.documents.markdown import read_markdown
from jaxlang.chinese.documents.prose import Prose, ProseBuilder
from jaxlang.chinese.documents.srt import read_srt
from jaxlang.errors import JaxlangError


def _read_text(source: str, start: int, prose: ProseBuilder) -> None:
    prose.add_source(source[start:], start)


_READERS = {"text": _read_text, "markdown": read_markdown, "srt": read_srt, "html": read_html}
FORMATS = tuple(_READERS)
# Every repeat is bounded or possessive, so that a search takes linear time.
_VERBATIM = regex.compile(
    r"""(?x) (?(DEFINE) (?<part> [^\s<>"'`，。；：！？、（）《》「」“”] ))
    (?: [A-Za-z]{2,9}:// | (?<![A-Za-z])www\. ) (?: [A-Za-z0-9.:@_-]++ | \w*+ )
      (?: [/?\#.] (?&part)*+ )?
    | (?<![A-Za-z0-9.-]) [a-z0-9.-]{1,60}\.(?:com|org|net|edu|gov|io|cn|tw|hk)/ (?&part)*+
    | @[A-Za-z0-9-]{1,63}\.[A-Za-z.]{2,63} (?<= (?<user> [\w.+-]{1,64} ) @[A-Za-z0-9.-]++ )
    | (?: (?<!(?&part)) (?: ~ | \.{0,2} ) / | (?<![A-Za-z]) (?: [A-Za-z]:\\ | (?:~|\.\.?)/ ) )
      (?&part)++
    | \.(?: md|txt|html?|docx?|xlsx?|pptx?|pdf|csv|png|jpe?g|gif|svg|mp[34]|zip|py|js(?:on)? )
      (?![A-Za-z]) (?<= (?<user> [\w/\\-]{0,40}\p{Han}[0-9_-]{0,20} ) \.[a-z34]++ )
    | `[^`\n]{1,200}` | \{\{[^\n]{1,200}?\}\} | \{[%\#][^\n}]{1,200}\} | \[\[[^\n\]]{1,200}\]\]
    """
)


def check_format(format: str) -> None:
    if format not in _READERS:
        raise JaxlangError(f"format is {format!r}; it must be one of {', '.join(FORMATS)}")


def read_prose(source: str, format: str) -> Prose:
    """
    >>> read_prose("# 很**重要**的[说明](说明.md)", "markdown").text
    '很重要的说明\\n'
    """
    builder = ProseBuilder()
    _READERS[format](source, int(source.startswith("\ufeff")), builder)
    prose = builder.build()
    for match in _VERBATIM.finditer(prose.text):
        prose.lock(match.start("user" if match["user"] else 0), match.end())
    for span in japanese_spans(prose.text):
        prose.lock(*span)
    return prose
