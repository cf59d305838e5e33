"""Strips a table's or view's definition of the storage options that sqlglot does not know.

What is left names the columns, their types and comments, and where the rows come from. Keys,
formulas and partitioning are read from the statement's tokens, so they are not lost.
"""

import re
from itertools import pairwise

from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineage.formats.sql.dialects import DialectRules
from lineage.formats.sql.splitting.tokens import Span, Token

_HEAD = re.compile(
    r"(?:CREATE|ALTER(?= VIEW))(?: (?!TABLE |VIEW )\w+){0,5} (?:TABLE|VIEW)(?: IF NOT EXISTS)?"
    r" [^\s(]+(?: [-.] [^\s(]+)*"
)
_CONSTRAINT = re.compile(
    r"CONSTRAINT |(?:PRIMARY|FOREIGN) KEY|UNIQUE\b|CHECK \(|EXCLUDE (?:USING|\()|PERIOD (?:FOR"
    r"|\w+ \()"
    r"|SUPPLEMENTAL LOG"
)
_INDEX_WORDS = {
    "mysql": ("KEY", "INDEX", "FULLTEXT", "SPATIAL"),
    "tsql": ("INDEX",),
    "clickhouse": ("INDEX", "PROJECTION"),
}
# Options that bring columns or rows, or send rows elsewhere. A statement with one is not stripped.
_ESSENTIAL = {"TO", "CLONE", "OF", "SELECT", "INSERT", "UPDATE", "CREATE", "ALTER", "DROP", "LIKE"}
_LONGEST_TYPE = 12  # tokens, unless brackets are open
_AFTER_A_TYPE = {
    "NOT", "NULL", "DEFAULT", "CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "REFERENCES", "GENERATED",
    "AS", "IDENTITY", "COMMENT", "COLLATE", "OPTIONS", "ENCODE", "MASKED", "AUTO_INCREMENT",
}  # fmt: skip


def bare_definition(span: Span, rules: DialectRules) -> str:
    """Rewrite a CREATE TABLE or VIEW without its options. Return "" if that cannot be done."""
    head = _HEAD.match(span.opening)
    if not head:
        return ""
    position = head[0].count(" ") + 1
    tokens = span.tokens
    query = _query_start(tokens, position)
    groups = _groups(tokens[position:query])
    pieces = [_text(span, tokens[:position])]
    if groups and groups[0][0].text == "(":
        pieces.append(_columns(span, groups.pop(0), rules))
    elif len(groups) > 1 and groups[0][0].word == "LIKE":
        length = 4 if groups[2:3] and groups[2][0].text == "." else 2
        pieces += [group[0].text for group in groups[:length]]
        del groups[:length]
    elif query == len(tokens):
        return ""
    if _has_essential_option(groups):
        return ""
    pieces += _kept_options(span, groups, rules)
    if query < len(tokens):
        pieces += ["AS", _text(span, tokens[query:])]
    return " ".join(pieces)


def _text(span: Span, tokens: list[Token]) -> str:
    return Span(span.script, tokens, span.line).text_without_comments if tokens else ""


def _query_start(tokens: list[Token], start: int) -> int:
    """Find the query after AS. If there is none, return the number of tokens."""
    for position in range(start, len(tokens) - 1):
        if tokens[position].word == "AS" and not tokens[position].depth:
            first = next((each for each in tokens[position + 1 :] if each.text != "("), tokens[-1])
            if first.word in ("SELECT", "WITH", "VALUES"):
                return position + 1
    return len(tokens)


def _groups(tokens: list[Token]) -> list[list[Token]]:
    """Group tokens so that each pair of parentheses, with all in it, is one group."""
    groups: list[list[Token]] = []
    for token in tokens:
        if groups and (token.depth > 0 or token.text == ")"):
            groups[-1].append(token)
        else:
            groups.append([token])
    return groups


def _has_essential_option(groups: list[list[Token]]) -> bool:
    words = ["", *(group[0].word for group in groups)]
    # ON COMMIT DROP and COMPRESS FOR … are options.
    outermost = {word for before, word in pairwise(words) if before not in ("COMMIT", "FOR")}
    has_query = any(token.word == "SELECT" for group in groups for token in group)
    return has_query or not _ESSENTIAL.isdisjoint(outermost)


def _kept_options(span: Span, groups: list[list[Token]], rules: DialectRules) -> list[str]:
    """Keep INHERITS, the comment, and the columns that Hive's PARTITIONED BY adds."""
    kept = []
    words = [group[0].word for group in groups]
    for position, group in enumerate(groups):
        before = [word for word in words[max(position - 2, 0) : position] if word != "="]
        if before[-1:] == ["INHERITS"]:
            kept.append(f"INHERITS {_text(span, group)}")
        elif before[-1:] == ["COMMENT"] and group[0].kind == "string":
            kept.append(f"COMMENT {group[0].text}")
        elif before == ["PARTITIONED", "BY"] and rules.name in ("hive", "spark", "databricks"):
            kept.append(f"PARTITIONED BY {_text(span, group)}")
    return kept


def _columns(span: Span, group: list[Token], rules: DialectRules) -> str:
    columns = []
    for element in _elements(group[1:-1]):
        words = " ".join(token.word for token in element[:3])
        if element[0].word == "LIKE":
            columns.append(_text(span, element))
        elif not _CONSTRAINT.match(words) and element[0].word not in _INDEX_WORDS.get(
            rules.name, ()
        ):
            columns.append(_column(span, element, rules))
    return f"({', '.join(columns)})"


def _elements(tokens: list[Token]) -> list[list[Token]]:
    """Cut a list at its commas, but not at those of a type such as MAP<a, b>."""
    elements: list[list[Token]] = [[]]
    angles = 0
    for position, token in enumerate(tokens):
        if token.text == "<" and tokens[position - 1].word in ("ARRAY", "MAP", "STRUCT"):
            angles += 1
        elif token.text == ">" and angles:
            angles -= 1
        if token.text == "," and token.depth == 1 and not angles:
            elements.append([])
        else:
            elements[-1].append(token)
    return [element for element in elements if element]


def _column(span: Span, element: list[Token], rules: DialectRules) -> str:
    name = element[0].text
    if element[0].kind == "word":  # it may be a keyword to sqlglot
        name = exp.to_identifier(rules.sql_name(name).text, quoted=True).sql(rules.dialect)
    comments = [
        f"COMMENT {token.text}"
        for before, token in pairwise(element)
        if before.word == "COMMENT" and token.kind == "string"
    ]
    return " ".join([name, _data_type(span, element[1:], rules), *comments[:1]])


def _data_type(span: Span, tokens: list[Token], rules: DialectRules) -> str:
    """Return the longest start of a definition that is a type, or else its first word as a name."""
    ends = (index for index, token in enumerate(tokens) if token.word in _AFTER_A_TYPE)
    tokens = tokens[: next(ends, len(tokens))]
    if not tokens:
        return ""
    lengths = (len(tokens), *range(min(len(tokens) - 1, _LONGEST_TYPE), 0, -1))
    is_qualified = len(tokens) > 2 and tokens[1].text == "."
    name = tokens[2 if is_qualified else 0].text.strip('[]"`')
    candidates = [_text(span, tokens[:length]) for length in lengths if length > 2 * is_qualified]
    candidates.append(exp.to_identifier(name, quoted=True).sql(rules.dialect))
    return next((text for text in candidates if _is_type(text, rules)), "")


def _is_type(text: str, rules: DialectRules) -> bool:
    try:
        return bool(rules.dialect.parse_into(exp.DataType, text))
    except (SqlglotError, AttributeError, IndexError, TypeError, ValueError):
        return False
