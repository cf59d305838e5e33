from django.utils.safestring import SafeString, mark_safe
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name

_LANGUAGES = {
    "py": "python",
    "scala": "scala",
    "java": "java",
    "sh": "bash",
    "r": "r",
    "sas": "sas",
}
_MOST_HIGHLIGHTED = 200_000  # characters; lexing more would stall the page


def highlighted(file_name: str, code: str, first_line: int = 1, anchor: str = "") -> SafeString:
    """The code as HTML with numbered lines. With the anchor "line", line 7 has the id line-7."""
    language = _LANGUAGES.get(file_name.rpartition(".")[2].lower(), "sql")
    lexer = get_lexer_by_name(language if len(code) <= _MOST_HIGHLIGHTED else "text", stripnl=False)
    formatter = HtmlFormatter(linenos="inline", linenostart=first_line, linespans=anchor)
    html = highlight(code, lexer, formatter)
    return mark_safe(html)  # noqa: S308 - Pygments escapes the code
