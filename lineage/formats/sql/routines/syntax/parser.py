"""Reads a list of statements by a dialect's grammar, and goes on after one that it cannot read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from catalog import limits
from lineage.formats.sql.dialects import DialectRules
from lineage.formats.sql.routines.syntax import form
from lineage.formats.sql.routines.syntax.stream import TOO_DEEP, Stream, UnreadableError
from lineage.formats.sql.splitting.tokens import Span

Parsed = form.Statement | list[form.Statement]
Rule = Callable[["Parser"], Parsed]
Statements = tuple[form.Statement, ...]
_Compound = form.Block | form.If | form.Loop | form.Routine | form.Package


def _next_semicolon(stream: Stream) -> int:
    return stream.find(())


@dataclass(frozen=True)
class Grammar:
    """A dialect's statements. A rule reads one of them, but not the `;` after it."""

    keywords: Mapping[str, Rule]  # by first word, which is read before the rule is called
    other: Rule  # for a statement that starts with none of them
    prefix: Callable[["Parser"], Parsed | None] | None = None  # tried before the keywords
    declaration: Rule | None = None  # for what stands between DECLARE and BEGIN
    needs_semicolons: bool = True
    next_statement: Callable[[Stream], int] = _next_semicolon  # where to go on after an error
    # Edits the text before it is parsed, and says what it left out.
    preprocess: Callable[[Stream], tuple[Span, list[form.Unread]]] | None = None


class Parser(Stream):
    def __init__(self, span: Span, rules: DialectRules, grammar: Grammar, nesting: int = 0) -> None:
        stream = Stream.of(span, rules)
        super().__init__(rules, stream.script, stream.tokens, stream.words, stream.lines)
        self.grammar = grammar
        self.nesting = nesting
        self.start = 0  # of the statement that is being read
        self.is_abandoned = False  # all that is left has been given up as unread
        self.has_definition = False  # an outermost statement has begun to define a routine
        self.is_in_table_function = False
        # What declarations say of how later statements are to be read, by the keys of names:
        self.result_sets: set[str] = set()  # Snowflake's variables that hold rows
        self.returned_cursors: set[str] = set()  # Db2's cursors WITH RETURN
        self.prepared_cursors: dict[str, Span] = {}  # Db2's cursors FOR a prepared statement

    @cached_property
    def has_goto(self) -> bool:
        return "GOTO" in self.words

    def inner(self, span: Span, grammar: Grammar | None = None) -> "Parser":
        """Make a parser for code that this code holds in a string."""
        return Parser(span, self.rules, grammar or self.grammar, self.nesting + 1)

    def parsed(self) -> Span:
        """Return the current statement, as far as it has been read."""
        return self.span(self.start, self.position)

    def begin_definition(self) -> None:
        self.has_definition |= self.nesting == 1

    def whole(self) -> Stream:
        """Go back to the start of the current statement, and move past all of it."""
        self.position = self.start
        return self.up_to(self.grammar.next_statement(self))

    def statements(self, *closers: str, rule: Rule | None = None) -> Statements:
        """Read statements up to one of some words, or to the end."""
        found: list[form.Statement] = []
        while not self.is_done and self.peek() not in closers:
            if not self.accept(";"):
                found += self.statement(rule)
        return tuple(found)

    def statement(self, rule: Rule | None = None) -> list[form.Statement]:
        """Read one statement and its `;`. It may give several nodes, as `DECLARE a, b` does."""
        if self.is_done:
            raise self.unexpected("A statement")
        if self.nesting >= limits.SQL_NESTING:
            self.is_abandoned = True
            return [form.Unread(span=self.rest().span(), reason=TOO_DEEP)]
        outer_start = self.start
        self.start = self.position
        self.nesting += 1
        try:
            parsed = (rule or Parser.dispatch)(self)
            nodes = parsed if isinstance(parsed, list) else [parsed]
            nodes += self._end_statement(nodes)
        except UnreadableError as error:
            nodes = [self.unread(self.start, error)]
        self.nesting -= 1
        self.start = outer_start
        return nodes

    def dispatch(self) -> Parsed:
        if self.grammar.prefix and (parsed := self.grammar.prefix(self)) is not None:
            return parsed
        if rule := self.grammar.keywords.get(self.peek()):
            self.advance()
            return rule(self)
        return self.grammar.other(self)

    def unread(self, start: int, error: UnreadableError) -> form.Unread:
        """Give up the text from `start` to the end of the statement that the position is in."""
        self.position = max(self.grammar.next_statement(self), start + 1)
        return form.Unread(span=self.span(start, self.position), reason=str(error))

    def close(self, *words: str) -> Statements:
        """Move past the words that close a construct, or return a node that says they are missing.

        The statements within the construct are then not lost.
        """
        if self.accept(*words) or self.is_abandoned:
            return ()
        place = min(self.position, len(self.tokens) - 1)
        reason = str(self.unexpected(" ".join(words)))
        return (form.Unread(span=self.span(place, place + 1), reason=reason),)

    def _end_statement(self, nodes: list[form.Statement]) -> list[form.Statement]:
        is_ended = self.peek(-1) in (";", "$END") or self.accept(";") or self.is_done
        if is_ended or not self.grammar.needs_semicolons:
            return []
        if not nodes or not isinstance(nodes[-1], _Compound):
            raise self.unexpected()
        if self.peek() in ("END", "CREATE"):  # it closes something further out, or begins anew
            return list(self.close(";"))
        return [self.unread(self.position, self.unexpected())]


def as_block(span: Span, statements: Statements, *, is_scope: bool = True) -> form.Block:
    """Return the statements as a block, unless they are one already."""
    if len(statements) == 1 and isinstance(statements[0], form.Block):
        return statements[0]
    return form.Block(span=span, body=statements, is_scope=is_scope)
