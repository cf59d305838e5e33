"""PL/SQL's conditional compilation: `$IF … $THEN … $ELSE … $END`.

Which branch is compiled is not known here. Around whole statements or declarations, all branches
are read. Within a statement the first is read, and the others are reported.
"""

from dataclasses import dataclass, field

from lineage.formats.sql.routines.syntax import form
from lineage.formats.sql.routines.syntax.parser import Parser, Rule, Statements
from lineage.formats.sql.routines.syntax.stream import Stream
from lineage.formats.sql.routines.syntax.texts import Edit, edited, unknown_condition
from lineage.formats.sql.splitting.tokens import Span

_BRANCH_ENDS = ("$ELSIF", "$ELSE", "$END")
_BEFORE_STATEMENT = (
    ";", ">", "IS", "AS", "BEGIN", "DECLARE", "THEN", "ELSE", "LOOP", "$THEN", "$ELSE", "$END"
)  # fmt: skip
_CONTINUES_CONSTRUCT = ("END", "ELSE", "ELSIF", "WHEN", "EXCEPTION")
_OTHER_BRANCH = "Only the first branch of a $IF within a statement is read."


@dataclass
class _Directive:
    """The positions of one `$IF … $END`, or `$ERROR … $END`."""

    start: int
    branch_starts: list[int] = field(default_factory=list)
    branch_stops: list[int] = field(default_factory=list)


def as_branches(parser: Parser) -> form.If:
    """Read a directive around statements as an IF whose conditions read no column."""
    bodies, otherwise = _branches(parser, None)
    condition = unknown_condition(parser)
    branches = tuple(form.Branch(condition, body) for body in bodies)
    return form.If(span=parser.parsed(), branches=branches, otherwise=otherwise)


def as_declarations(parser: Parser) -> list[form.Statement]:
    """Read a directive around declarations, and return those of all its branches."""
    bodies, otherwise = _branches(parser, parser.grammar.declaration)
    return [node for body in (*bodies, otherwise) for node in body]


def error(parser: Parser) -> form.Evaluate:
    """Read what follows $ERROR."""
    parser.skip_until("$END")
    parser.expect("$END")
    return form.Evaluate(span=parser.parsed())


def _branches(parser: Parser, rule: Rule | None) -> tuple[list[Statements], Statements]:
    bodies: list[Statements] = []
    while parser.accept_any("$ELSIF" if bodies else "$IF"):
        parser.skip_until("$THEN")
        parser.expect("$THEN")
        bodies.append(parser.statements(*_BRANCH_ENDS, rule=rule))
    otherwise = parser.statements("$END", rule=rule) if parser.accept("$ELSE") else ()
    return bodies, otherwise + parser.close("$END")


def resolved_within_statements(stream: Stream) -> tuple[Span, list[form.Unread]]:
    """Replace each directive within a statement by its first branch. Return the rest as unread."""
    if "$IF" not in stream.words:
        return stream.span(), []
    cuts = []
    for directive in _directives(stream.words):
        if directive.branch_starts and not _is_around_statements(directive, stream.words):
            stream.window(directive.start, directive.branch_starts[0]).without_query()
            cuts.append(Edit(directive.start, directive.branch_starts[0]))
            cuts.append(Edit(directive.branch_stops[0], directive.branch_stops[-1] + 1))
    edits: list[Edit] = []
    for cut in sorted(cuts):
        if not edits or cut.start >= edits[-1].stop:  # else it lies in a branch that is cut
            edits.append(cut)
    unread = [
        form.Unread(span=stream.span(edit.start, edit.stop), reason=_OTHER_BRANCH)
        for edit in edits
        if stream.words[edit.start] in ("$ELSIF", "$ELSE")
    ]
    return (edited(stream, edits) if edits else stream.span()), unread


def _directives(words: list[str]) -> list[_Directive]:
    """Find the directives that are closed and in which each condition has its branch."""
    closed = []
    opened: list[_Directive] = []
    for position, word in enumerate(words):
        if word in ("$IF", "$ERROR"):
            if opened and not opened[-1].branch_starts:  # no directive may stand in a condition
                return []
            opened.append(_Directive(position))
        elif opened:
            if word in _BRANCH_ENDS:
                opened[-1].branch_stops.append(position)
            if word in ("$THEN", "$ELSE"):
                opened[-1].branch_starts.append(position + 1)
            if word == "$END":
                closed.append(opened.pop())
    return [each for each in closed if len(each.branch_starts) == len(each.branch_stops)]


def _is_around_statements(directive: _Directive, words: list[str]) -> bool:
    if directive.start and words[directive.start - 1] not in _BEFORE_STATEMENT:
        return False
    return all(
        start == stop
        or (words[stop - 1] in (";", "$END") and words[start] not in _CONTINUES_CONSTRUCT)
        for start, stop in zip(directive.branch_starts, directive.branch_stops, strict=True)
    )
