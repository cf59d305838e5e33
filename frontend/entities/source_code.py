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


def highlighted(file_name: str, code: str) -> SafeString:
    language = _LANGUAGES.get(file_name.rpartition(".")[2].lower(), "sql")
    lexer = get_lexer_by_name(language if len(code) <= _MOST_HIGHLIGHTED else "text", stripnl=False)
    html = highlight(code, lexer, HtmlFormatter(linenos="inline"))
    return mark_safe(html)  # noqa: S308 - Pygments escapes the code
