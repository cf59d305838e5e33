"""Finds where a routine or a block of procedural code ends, since semicolons lie within it."""

import re

from lineage.formats.sql.splitting.tokens import OPENING_WORDS, Span, Token

# Dialects in which a block or a control statement may stand by itself in a script.
_SCRIPTING = {"bigquery", "snowflake", "db2", "mysql", "databricks", "spark"}
_LOOPS = {"LOOP", "WHILE", "REPEAT", "FOR"}
_CONTROL = _LOOPS | {"IF", "CASE"}
_BEFORE_A_STATEMENT = {"", ";", ":", "BEGIN", "ATOMIC", "THEN", "ELSE", "DO", "LOOP", "REPEAT"}
_BEFORE_A_BODY = {"ROW", "STATEMENT", ")", "SQL", "DB2SQL", "DETERMINISTIC", "DATA"}
# BEGIN is not reserved everywhere. Beside these words it names a column, or starts a transaction.
_BEFORE_A_COLUMN = {"SELECT", ",", ".", "=", "WHERE", "AND", "OR", "BY", "SET", "ON"}
_AFTER_NO_BLOCK = {
    ";", "", ",", "=", "TRANSACTION", "TRAN", "WORK", "NAME", "ISOLATION", "READ", "DEFERRED",
    "IMMEDIATE", "EXCLUSIVE",
}  # fmt: skip
_PL_SQL_BLOCK = re.compile(r"DECLARE\b|BEGIN\b|< < |WITH (FUNCTION|PROCEDURE) \S+ (?!AS \()")
_DB2_MODULE_MEMBER = re.compile(r"ALTER MODULE .*\b(ADD|PUBLISH) (PROCEDURE|FUNCTION)\b")
_DECLARATIONS = "declarations"  # they are open until their BEGIN takes their place
_CASE_EXPRESSION = "case expression"


class Nesting:
    """Follows what is open in a statement as its tokens grow. Each token is looked at once."""

    def __init__(self, tokens: list[Token], dialect: str) -> None:
        self._tokens = tokens
        self._dialect = dialect
        self._position = 0
        self._open: list[str] = []

    def is_open(self) -> bool:
        """Whether a semicolon after the tokens so far lies within the statement."""
        for position in range(self._position, len(self._tokens)):
            token = self._tokens[position]
            if token.kind == "word" and not token.depth and self._word(position - 1) != ".":
                self._follow(token.word, position)
        self._position = len(self._tokens)
        return bool(self._open)

    def _word(self, position: int) -> str:
        return self._tokens[position].word if 0 <= position < len(self._tokens) else ""

    @property
    def _innermost(self) -> str:
        return self._open[-1] if self._open else ""

    def _follow(self, word: str, position: int) -> None:
        before = self._word(position - 1)
        after = self._word(position + 1)
        if word == "END":
            self._close(before, after)
        elif word == "BEGIN":
            if before not in _BEFORE_A_COLUMN and after not in _AFTER_NO_BLOCK:
                self._begin()
        elif word == "DECLARE" and self._dialect == "snowflake":
            self._open.append(_DECLARATIONS)
        elif word in _CONTROL and before != "END":
            if self._starts_statement(before):
                self._open.append("LOOP" if word in _LOOPS else word)
            elif word == "CASE":
                self._open.append(_CASE_EXPRESSION)

    def _starts_statement(self, before: str) -> bool:
        if self._innermost == _CASE_EXPRESSION:
            return False
        return before in _BEFORE_A_STATEMENT

    def _begin(self) -> None:
        if self._innermost == _DECLARATIONS:
            self._open.pop()
        self._open.append("BEGIN")

    def _close(self, before: str, after: str) -> None:
        if self._innermost == _CASE_EXPRESSION:
            self._open.pop()
        elif after in _CONTROL:
            if self._innermost == ("LOOP" if after in _LOOPS else after):
                self._open.pop()
        elif before in (";", "BEGIN", "ATOMIC", "END", "$END"):
            while self._open and self._open.pop() not in ("BEGIN", _DECLARATIONS):
                pass


class _RoutineNesting(Nesting):
    """A routine's body may be one IF or CASE, without BEGIN."""

    def _follow(self, word: str, position: int) -> None:
        is_body = not self._open and self._word(position - 1) in _BEFORE_A_BODY
        if is_body and word in ("IF", "CASE", "WHILE", "LOOP", "REPEAT"):
            self._open.append("LOOP" if word in _LOOPS else word)
        else:
            super()._follow(word, position)

    def is_open(self) -> bool:
        last = self._tokens[-1]
        is_in_rule_actions = self._dialect == "postgres" and last.depth + (last.text == "(") > 0
        return super().is_open() or is_in_rule_actions


class _PlSqlNesting(Nesting):
    """In PL/SQL, declarations come before BEGIN, and may hold whole routines."""

    _awaits_declarations = False  # a routine's heading is under way

    def is_open(self) -> bool:
        is_open = super().is_open()
        self._awaits_declarations = False
        return is_open or (self._word(0) == "WITH" and self._ends_with_end())

    def _ends_with_end(self) -> bool:
        return any(token.word == "END" for token in self._tokens[-2:])

    def _follow(self, word: str, position: int) -> None:
        before = self._word(position - 1)
        after = self._word(position + 1)
        if word in ("PROCEDURE", "FUNCTION", "PACKAGE") or (before, word) == ("TYPE", "BODY"):
            self._awaits_declarations = True
        elif word in ("IS", "AS") and self._awaits_declarations and before != "SELF":
            self._awaits_declarations = False
            if after not in ("LANGUAGE", "EXTERNAL", "MLE"):
                self._open.append(_DECLARATIONS)
        elif (
            word == "DECLARE"
            or (before, word) == ("COMPOUND", "TRIGGER")
            or (word == "IS" and self._is_timing_point(position))
        ):
            self._open.append(_DECLARATIONS)
        elif word == "BEGIN":
            self._begin()
        elif word == "CASE" and before != "END":
            self._open.append(_CASE_EXPRESSION)
        elif word == "END" and self._open:
            is_counted = after not in ("IF", "LOOP") or self._ends_loop_range(before)
            if is_counted:
                self._open.pop()

    def _is_timing_point(self, position: int) -> bool:
        words = (self._word(position - 2), self._word(position - 1))
        return words in (("EACH", "ROW"), ("BEFORE", "STATEMENT"), ("AFTER", "STATEMENT"))

    def _ends_loop_range(self, before: str) -> bool:
        """Whether this is the END of `FOR i IN 1 .. CASE … END LOOP`."""
        return self._innermost == _CASE_EXPRESSION and before not in (";", "$END")


def nesting_of(tokens: list[Token], dialect: str) -> Nesting | None:
    """Return what follows the nesting of a statement, or None if its first semicolon ends it."""
    start = Span("", tokens[:OPENING_WORDS], 0)
    if dialect == "oracle":
        is_definition = start.is_routine and tokens[0].word == "CREATE"
        is_block = is_definition or _PL_SQL_BLOCK.match(start.opening)
        return _PlSqlNesting(tokens, dialect) if is_block else None
    if start.is_routine or _DB2_MODULE_MEMBER.match(start.opening):
        return _RoutineNesting(tokens, dialect)
    return Nesting(tokens, dialect) if is_scripting(start, dialect) else None


def is_scripting(span: Span, dialect: str) -> bool:
    """Whether a statement is a block or a control statement, with or without a label."""
    if dialect == "oracle":
        return bool(_PL_SQL_BLOCK.match(span.opening)) and span.tokens[0].word != "WITH"
    if dialect not in _SCRIPTING:
        return False
    first, second, third = [*(token.word for token in span.tokens[:3]), "", ""][:3]
    if second == ":":
        return third in _CONTROL or third == "BEGIN"
    if first == "BEGIN":
        return second not in _AFTER_NO_BLOCK
    return first in _CONTROL or (first == "DECLARE" and dialect == "snowflake")
