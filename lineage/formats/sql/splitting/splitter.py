"""Cuts a script into statements as its client would, so that one bad statement spoils no other."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from catalog.gaps import Cause
from lineage.formats.sql.dialects import DialectRules
from lineage.formats.sql.splitting import data_rows
from lineage.formats.sql.splitting.blocks import Nesting, nesting_of
from lineage.formats.sql.splitting.clients import client_of
from lineage.formats.sql.splitting.clients.base import (
    Client,
    ClientCommand,
    Connect,
    Delimiter,
    Include,
    Send,
    Session,
    Sql,
)
from lineage.formats.sql.splitting.clients.markers import MARKERS
from lineage.formats.sql.splitting.clients.variables import fill_argument
from lineage.formats.sql.splitting.lexer import INVISIBLE, comment_end, lexer
from lineage.formats.sql.splitting.tokens import Span, Token
from lineage.formats.sql.splitting.unfollowed import Unfollowed

_FEWEST_SKIPPED = 2_000  # characters of rows. A few rows may hold SQL that is run later.
_BLANKS = f" \t\f{INVISIBLE}"


@dataclass(frozen=True)
class Piece:
    """A statement, a batch of T-SQL, or a client's command that the caller must act on."""

    span: Span
    action: Include | Connect | Unfollowed | None = None


def split(script: str, rules: DialectRules, first_line: int = 1) -> Iterator[Span]:
    """Yield the statements of some SQL that holds no client's commands."""
    for piece in Splitter(script, rules, Session(), first_line, Client()).pieces():
        yield piece.span


class Splitter:
    """Goes through one script. Its commands take effect in the session as they are reached."""

    def __init__(
        self,
        script: str,
        rules: DialectRules,
        session: Session,
        first_line: int = 1,
        client: Client | None = None,
    ) -> None:
        self._script = script
        self._rules = rules
        self._session = session
        self._client = client or client_of(rules.name)
        self._delimiter = ";"
        self._offset = 0
        self._line = first_line
        self._line_offset = 0  # newlines are counted up to here
        self._tokens: list[Token] = []  # of the statement that is under way
        self._depth = 0
        self._nesting: Nesting | None = None
        self._insert: int | None = None  # the position of an INSERT whose rows may be skipped
        self._next_skip = 0  # before this offset, there are too few rows to skip

    @cached_property
    def _last_mark(self) -> int:
        return data_rows.last_mark_in(self._script)

    def pieces(self) -> Iterator[Piece]:
        while stop := self._add_plain_tokens():
            yield from self._handle(*stop)
        yield from self._end_statement()

    def _add_plain_tokens(self) -> tuple[str, int, int] | None:
        """Add tokens up to one that needs more care, and return its kind, start and end."""
        next_token = lexer(self._rules.name, self._delimiter).match
        script = self._script
        tokens = self._tokens
        notable = self._client.interrupters | {";", "(", ")", "INSERT"}
        offset = self._offset
        while found := next_token(script, offset):
            kind = found.lastgroup or ""
            start, offset = found.span(kind)
            if not tokens or kind not in ("word", "symbol", "name", "string"):
                return kind, start, offset
            token = Token(found[kind], kind, start, self._depth)
            if token.word == "(":
                self._depth += 1
            elif token.word == ")" and self._insert is None:
                self._depth -= 1
                token.depth -= 1
            elif token.word in notable:
                return kind, start, offset
            tokens.append(token)
        return None

    def _handle(self, kind: str, start: int, end: int) -> Iterator[Piece]:
        self._offset = end
        text = self._script[start:end]
        if kind == "delimiter":
            yield from self._end_statement()
        elif kind == "comment":
            yield from self._run(MARKERS, start) or ()
        elif kind == "block" and (closed := comment_end(self._script, start, self._rules.name)):
            self._offset = closed
        elif kind in ("block", "unclosed"):
            yield from self._give_up("comment" if kind == "block" else "string", start)
        elif (pieces := self._run(self._possible_commands(text), start)) is not None:
            yield from pieces
        elif text == ";" and not self._is_within_statement():
            yield from self._end_statement()
        else:
            self._add(Token(text, kind, start, self._depth))

    def _possible_commands(self, text: str) -> tuple[ClientCommand, ...]:
        if not self._tokens:
            return self._client.commands
        if text.upper() not in self._client.interrupters:
            return ()
        return tuple(command for command in self._client.commands if command.interrupts)

    def _add(self, token: Token) -> None:
        self._tokens.append(token)
        if token.word == "(":
            self._depth += 1
        elif token.word == ")":
            self._depth -= 1
            token.depth -= 1
            if not self._depth:
                self._skip_constant_rows()
        elif token.word == "INSERT" and (len(self._tokens) == 1 or self._rules.name == "tsql"):
            self._insert = len(self._tokens) - 1

    def _is_within_statement(self) -> bool:
        """Whether a semicolon that comes now leaves the statement unfinished."""
        if not self._tokens:
            return False
        if self._rules.name == "tsql":
            return True
        self._nesting = self._nesting or nesting_of(self._tokens, self._rules.name)
        if self._nesting is None:
            return False
        return self._delimiter != ";" or self._nesting.is_open()

    def _skip_constant_rows(self) -> None:
        """After the first row of an INSERT, move past any long run of rows that are like it."""
        if self._insert is None:
            return
        insert = self._tokens[self._insert :]
        outermost = [token for token in insert if not token.depth]
        if len(outermost) > 12 or outermost[-3:][0].word == "VALUES":
            self._insert = None
        if outermost[-3:][0].word != "VALUES" or self._offset < self._next_skip:
            return
        row_start = outermost[-2].start
        head = self._script[insert[0].start : row_start]
        row = [token for token in insert[:-1] if token.start > row_start]
        if not row or not data_rows.may_go_on(self._script, self._offset, head):
            return
        shape = data_rows.shape_of(row)
        end = data_rows.constant_rows_end(self._script, self._offset, head, shape, self._rules.name)
        if end - self._offset >= _FEWEST_SKIPPED and not any(mark in head for mark in "@#"):
            self._offset = end
        self._next_skip = end

    def _end_statement(self) -> Iterator[Piece]:
        tokens = self._tokens
        if not tokens:
            return
        self._tokens = []
        self._depth = 0
        self._nesting = None
        self._insert = None
        yield Piece(Span(self._script, tokens, self._line_at(tokens[0].start)))
        if tokens[0].word == "COPY" and data_rows.reads_rows_from_script(tokens):
            self._offset = data_rows.copied_rows_end(self._script, self._offset, self._last_mark)

    def _give_up(self, what: str, start: int) -> Iterator[Piece]:
        """Make one gap of all that follows a comment or string that is never closed."""
        self._offset = len(self._script)
        rest = self._script[self._tokens[0].start if self._tokens else start :]
        if what == "string":
            self._tokens = []
        yield from self._end_statement()
        reason = f"This {what} is never closed, so the rest of the file is not read."
        yield self._piece(start, start + 1, Unfollowed(Cause.NOT_UNDERSTOOD, reason, rest))

    def _run(self, commands: tuple[ClientCommand, ...], start: int) -> Iterator[Piece] | None:
        """Run the command that starts at an offset. Return None if none does."""
        for command in commands:
            found = command.pattern.match(self._script, start)
            if found and (not command.starts_line or self._starts_line(start)):
                self._offset = found.end()
                return self._act(command, found["argument"], start)
        return None

    def _act(self, command: ClientCommand, argument: str, start: int) -> Iterator[Piece]:
        end = self._offset
        action = command.handler(
            fill_argument(argument, self._client, self._session), self._session
        )
        if action is None:
            return
        statement = Span(self._script, self._tokens, 0).text if self._tokens else ""
        yield from self._end_statement()
        if isinstance(action, Send):
            action = action.then(statement, self._session) if action.then else None
        if isinstance(action, Delimiter):
            self._delimiter = action.text
        elif isinstance(action, Sql):
            for span in split(action.text, self._rules, self._line_at(start)):
                yield Piece(span)
                if data_rows.reads_rows_from_script(span.tokens):
                    self._offset = data_rows.copied_rows_end(self._script, end, self._last_mark)
        elif action:
            yield self._piece(start, end, action)

    def _piece(self, start: int, end: int, action: Include | Connect | Unfollowed) -> Piece:
        token = Token(self._script[start:end].rstrip(), "string", start, 0)
        return Piece(Span(self._script, [token], self._line_at(start)), action)

    def _starts_line(self, offset: int) -> bool:
        while offset and self._script[offset - 1] in _BLANKS:
            offset -= 1
        return not offset or self._script[offset - 1] == "\n" or self._script[offset] in INVISIBLE

    def _line_at(self, offset: int) -> int:
        """Return the line of an offset, which is no earlier than the last one asked for."""
        self._line += self._script.count("\n", self._line_offset, offset)
        self._line_offset = offset
        return self._line
