"""Shows the Markdown of descriptions: rendered on an entity's page, and as plain words in lists."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from django.utils.html import linebreaks
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import Truncator

from catalog import limits

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# As much of a description as an excerpt can need. The parser looks far ahead from each bracket.
_START = re.compile(r"[^\[]*(?:\[[^\[]*){0,20}")
_START_LENGTH = 2_000
_MARKS = "*_~`&<>|\\"


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default", {"breaks": True}).disable("image")


def _is_too_costly(text: str) -> bool:
    if len(text) > limits.EDITED_CHARACTERS:
        return True
    lines = text.splitlines()
    widest_row = max((line.count("|") for line in lines), default=0)
    return (
        len(text) * text.count("[") > limits.MARKDOWN_EFFORT
        or len(lines) + sum(map(text.count, _MARKS)) > limits.MARKDOWN_MARKS
        or len(lines) * widest_row > limits.MARKDOWN_CELLS
    )


def as_html(text: str) -> SafeString:
    """Render Markdown. HTML in it stays text, and no image is fetched."""
    import nh3

    if _is_too_costly(text):
        return mark_safe(linebreaks(text, autoescape=True))  # noqa: S308
    html = _parser().render(text)
    return mark_safe(nh3.clean(html, url_schemes={"http", "https", "mailto"}))  # noqa: S308


def excerpt(text: str, length: int) -> str:
    """The first words of a description, on one line and without Markdown's marks.

    A database's comment is not Markdown. So a single line keeps the sign that it starts with, as
    in "# of orders" or "> 0 if paid", and the stars in "price*rate*100" stay.
    """
    start = _START.findall(text.strip()[:_START_LENGTH])[0]
    has_blocks = "\n" in start and not _is_too_costly(start)
    blocks = _parser().parse(start) if has_blocks else _parser().parseInline(start)
    texts = ["".join(_words_of(block)) for block in blocks]
    return Truncator(" ".join(" ".join(texts).split())).chars(length)


def _words_of(block: "Token") -> Iterator[str]:
    if block.type == "list_item_open":
        yield f"{block.info}." if block.info else "•"
    if block.type == "tr_open":
        yield "·"
    if not block.children:
        yield block.content
        return
    before = ""
    kept_marks = []  # for each emphasis that is open: its mark if it began within a word
    for token in block.children:
        if token.type in ("em_open", "strong_open"):
            kept_marks.append(token.markup if re.match(r"[\w)]", before[-1:]) else "")
            yield kept_marks[-1]
        elif token.type in ("em_close", "strong_close"):
            yield kept_marks.pop()
        else:
            before = " " if token.type.endswith("break") else token.content
            yield before
