"""Rules for the compound statements that dialects share: blocks, branches, loops and labels."""

from dataclasses import replace

from lineage.formats.sql.dialects import Name
from lineage.formats.sql.routines.syntax import commands, form, phrases
from lineage.formats.sql.routines.syntax.parser import Parsed, Parser, Rule, Statements
from lineage.formats.sql.routines.syntax.stream import Stream, UnreadableError
from lineage.formats.sql.splitting.tokens import Span

_ELSE_IF = ("ELSIF", "ELSEIF")
_CLOSED_BY_NAME = ("IF", "LOOP", "CASE", "WHILE", "REPEAT", "FOR")


def declare_block(parser: Parser) -> form.Block:
    """Read declarations, and the BEGIN … END that they are for."""
    declarations = list(parser.statements("BEGIN", "DECLARE", rule=parser.grammar.declaration))
    while parser.accept("DECLARE"):
        declarations += parser.statements("BEGIN", "DECLARE", rule=parser.grammar.declaration)
    declarations += parser.close("BEGIN")
    return block(parser, tuple(declarations))


def block(parser: Parser, declarations: Statements = ()) -> form.Block:
    """Read what follows BEGIN."""
    if not parser.accept("NOT", "ATOMIC"):
        parser.accept("ATOMIC")
    body = declarations + _block_statements(parser, "EXCEPTION")
    handlers = []
    if parser.accept("EXCEPTION"):
        body += parser.statements("WHEN", "END")
        while parser.at("WHEN"):
            handlers.append(_handler(parser))
    body += parser.close("END")
    end_label(parser)
    return form.Block(span=parser.parsed(), body=body, handlers=tuple(handlers))


def _block_statements(parser: Parser, closer: str) -> Statements:
    """Read up to the closer or the block's END. A stray `END IF` does not end the block."""
    body = list(parser.statements("END", closer))
    while parser.at("END") and parser.peek(1) in _CLOSED_BY_NAME:
        body.append(parser.unread(parser.position, parser.unexpected()))
        body += parser.statements("END", closer)
    return tuple(body)


def _handler(parser: Parser) -> form.Handler:
    start = parser.position
    goes_on = "CONTINUE" in parser.skip_until("THEN").words
    body = parser.close("THEN") + _block_statements(parser, "WHEN")
    return form.Handler(span=parser.span(start, parser.position), body=body, goes_on=goes_on)


def end_label(parser: Parser) -> None:
    if parser.at_name() and parser.peek(1) in (";", "") and not parser.at("END"):
        parser.advance()


def if_statement(parser: Parser) -> form.If:
    branches = [_branch(parser, *_ELSE_IF)]
    while parser.accept_any(*_ELSE_IF):
        branches.append(_branch(parser, *_ELSE_IF))
    otherwise = _otherwise(parser) + parser.close("END", "IF")
    return form.If(span=parser.parsed(), branches=tuple(branches), otherwise=otherwise)


def case_statement(parser: Parser) -> form.If:
    subject = parser.until("WHEN").optional_span()
    parser.expect("WHEN")
    branches = [_branch(parser, "WHEN")]
    while parser.accept("WHEN"):
        branches.append(_branch(parser, "WHEN"))
    otherwise = _otherwise(parser) + _close(parser, "CASE")
    return form.If(
        span=parser.parsed(), branches=tuple(branches), otherwise=otherwise, subject=subject
    )


def _branch(parser: Parser, *closers: str) -> form.Branch:
    condition = parser.until("THEN").span()
    parser.expect("THEN")
    return form.Branch(condition, parser.statements("END", "ELSE", *closers))


def _otherwise(parser: Parser) -> Statements:
    return parser.statements("END") if parser.accept("ELSE") else ()


def _close(parser: Parser, word: str) -> Statements:
    if parser.rules.name == "snowflake" and word == "CASE" and parser.at("END", ";"):
        return parser.close("END")
    missing = parser.close("END", word)
    if not missing:
        end_label(parser)
    return missing


def loop(parser: Parser) -> form.Loop:
    body = parser.statements("END") + _close(parser, "LOOP")
    return form.Loop(span=parser.parsed(), body=body)


def loop_body(parser: Parser, keyword: str) -> Statements:
    """Read `LOOP … END LOOP`, or `DO … END keyword`."""
    if not parser.accept("DO"):
        parser.expect("LOOP")
        keyword = "LOOP"
    return parser.statements("END") + _close(parser, keyword)


def _loop_head(parser: Parser) -> Stream:
    has_do = parser.rules.name not in ("postgres", "redshift", "oracle")
    return parser.until("LOOP", "DO") if has_do else parser.until("LOOP")


def while_loop(parser: Parser) -> form.Loop:
    condition = _loop_head(parser).span()
    body = loop_body(parser, "WHILE")
    return form.Loop(span=parser.parsed(), body=body, condition=condition)


def repeat_loop(parser: Parser) -> form.Loop:
    body = parser.statements("UNTIL", "END")
    parser.expect("UNTIL")
    condition = parser.until("END").span()
    body += _close(parser, "REPEAT")
    return form.Loop(span=parser.parsed(), body=body, condition=condition, is_tested_last=True)


def for_loop(parser: Parser) -> form.Loop:
    head = _loop_head(parser)
    body = loop_body(parser, "FOR")
    node = form.Loop(span=parser.parsed(), body=body)
    try:
        return iterated(node, head)
    except UnreadableError as error:
        unread = form.Unread(span=head.optional_span() or node.span, reason=str(error))
        return replace(node, body=(unread, *body))


def iterated(node: form.Loop, head: Stream) -> form.Loop:
    """Add to a loop what its head says: `targets IN` a range, a collection or some rows."""
    node = replace(node, targets=phrases.targets(head))
    if head.accept("AS"):  # Db2's `FOR row AS [name CURSOR FOR] query`
        if head.has("CURSOR"):
            head.skip_until("FOR")
            head.expect("FOR")
        return replace(node, rows=head.rest().span())
    head.skip_until("IN")  # the variable's type, or SLICE
    head.expect("IN")
    head.accept("REVERSE")
    if head.accept("ARRAY") or head.accept("INDICES", "OF") or head.accept("VALUES", "OF"):
        array = head.until("BETWEEN").span()
        bounds = _bounds_between(head) if head.accept("BETWEEN") else ()
        return replace(node, array=array, bounds=bounds)
    rest = head.rest()
    if bounds := _range(rest):
        return replace(node, bounds=bounds)
    return replace(node, rows=commands.rows(rest))


def _bounds_between(head: Stream) -> tuple[Span, ...]:
    low = head.until("AND").span()
    head.expect("AND")
    return low, head.rest().span()


def _range(head: Stream) -> tuple[Span, ...]:
    """Read `low .. high [BY step]` or `low TO high`, if that is what the stream holds."""
    if head.peek() in ("SELECT", "WITH", "EXECUTE"):
        return ()
    while not head.is_done:
        head.position = head.find((".", "TO"))
        low = head.position
        if head.accept(".", ".") or head.accept("TO"):
            bounds = [head.span(0, low), head.until("BY").span()]
            if head.accept("BY"):
                bounds.append(head.rest().span())
            return tuple(bounds)
        head.position += 1
    head.position = 0
    return ()


def angled_label(parser: Parser) -> Parsed | None:
    """Read `<<label>> statement`, if that comes next."""
    if not parser.accept("<", "<"):
        return None
    name = parser.name()
    parser.expect(">", ">")
    return _labelled(parser, name)


def colon_label(parser: Parser) -> Parsed | None:
    """Read `label: statement`, if that comes next."""
    if parser.peek(1) != ":" or parser.peek(2) == "=":
        return None
    if parser.peek(2) not in parser.grammar.keywords or parser.at("RETURN"):
        return None
    name = parser.name()
    parser.advance()
    return _labelled(parser, name)


def _labelled(parser: Parser, name: Name) -> Parsed:
    label = form.Label(span=parser.parsed(), name=name)
    if parser.at("END"):
        return label
    first, *others = parser.statement()
    if not isinstance(first, form.Block | form.Loop):
        return [label, first, *others]
    first = replace(first, label=name, span=parser.parsed())
    return [label, first, *others] if parser.has_goto else [first, *others]


KEYWORDS: dict[str, Rule] = {
    **commands.KEYWORDS,
    "BEGIN": block,
    "CASE": case_statement,
    "FOR": for_loop,
    "IF": if_statement,
    "LOOP": loop,
    "WHILE": while_loop,
}
