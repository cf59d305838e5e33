"""Flows as edges: column to column, column to table, and table to table."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlglot import exp
from sqlglot.errors import SqlglotError

from catalog.vocabulary import EXPRESSION, STATEMENT, USE, EdgeKind, Use
from lineage.formats.sql.dialects import Rules
from lineage.formats.sql.model import Column, Flow, Script, Table, Value

_LONGEST_EXPRESSION = 2_000
# These name the columns that they write, so they fail without them.
_WRITERS = ("insert", "update", "merge", "copy")

End = Column | Table | Script


@dataclass
class Link:
    start: End
    end: End
    kind: EdgeKind
    via: Script
    is_complete: bool = True
    use: Use = Use.NAMED  # the most binding way in which it is used
    statements: set[str] = field(default_factory=set)
    expressions: set[str] = field(default_factory=set)

    @property
    def properties(self) -> dict[str, list[str]]:
        use = [] if self.use == Use.NAMED else [self.use.value]
        said = {EXPRESSION: sorted(self.expressions), STATEMENT: sorted(self.statements), USE: use}
        return {name: values for name, values in said.items() if values}


def links_of(flows: list[Flow], rules: Rules) -> list[Link]:
    links = _Links(rules)
    for flow in _lasting(flows):
        links.add_flow(flow)
    return list(links.found.values())


def _lasting(flows: list[Flow]) -> list[Flow]:
    """A dropped table matters only as a stage on the way to one that stays."""
    kept, needed = [], set[Table]()
    for flow in reversed(flows):
        if not flow.target or not flow.target.is_dropped or flow.target in needed:
            kept.append(flow)
            needed.update(flow.uses.tables)
    return kept[::-1]


class _Links:
    def __init__(self, rules: Rules) -> None:
        self.found: dict[tuple[End, End, EdgeKind, Script], Link] = {}
        self._rules = rules
        self._texts: dict[int, str] = {}

    def add_flow(self, flow: Flow) -> None:
        whole, uses = flow.target or flow.script, flow.uses
        columns = [*flow.written, *_copied(flow)]
        written: list[tuple[End, Value]] = [pair for pair in columns if not pair[0].is_dropped]
        written += [] if flow.target else [(flow.script, flow.shown)]
        for column, value in written:
            for origin, expression in value.direct.items():
                self._add(flow, origin, column, EdgeKind.DIRECT, expression)
            for origin in _ordered(value.indirect.difference(value.direct)):
                self._add(flow, origin, column, EdgeKind.FILTER)
            if flow.target and not value.origins and flow.kind in _WRITERS:
                self._add(flow, flow.script, column, EdgeKind.DIRECT)
        carried = {origin for _, value in written for origin in value.origins}
        pinned = uses.named | uses.starred if flow.kind == "view" else uses.named
        deciding = flow.filters | (pinned - carried)
        for origin in _ordered(deciding):
            self._add(flow, origin, whole, EdgeKind.FILTER)
        suppliers = {origin.table for _, value in written for origin in value.direct}
        tables = [*uses.tables, *(origin.table for origin in _ordered(carried | deciding))]
        others = [table for table in dict.fromkeys(tables) if table is not whole]
        for table in others:
            is_whole = uses.is_whole and table not in flow.copies
            supplies = table in suppliers or not (is_whole and flow.target)
            link = self._add(flow, table, whole, EdgeKind.DIRECT if supplies else EdgeKind.FILTER)
            link.is_complete &= is_whole
        if flow.target and not others and flow.kind != "generated column":
            self._add(flow, flow.script, whole, EdgeKind.DIRECT).is_complete &= uses.is_whole

    def _add(
        self, flow: Flow, start: End, end: End, kind: EdgeKind, expression: exp.Expr | None = None
    ) -> Link:
        link = Link(start, end, kind, flow.script, use=Use.WHOLE_ROW)
        if not (isinstance(start, Column) and start.is_dropped):
            link = self.found.setdefault((start, end, kind, flow.script), link)
        link.statements.add(flow.kind)
        link.use = min(link.use, _use_of(start, flow), key=list(Use).index)
        if expression is not None:
            link.expressions.add(self._text_of(expression))
        return link

    def _text_of(self, expression: exp.Expr) -> str:
        if id(expression) not in self._texts:
            try:
                text = expression.sql(self._rules.dialect, comments=False)
            except (RecursionError, SqlglotError):
                text = "…"
            is_long = len(text) > _LONGEST_EXPRESSION
            self._texts[id(expression)] = text[:_LONGEST_EXPRESSION] + "…" * is_long
        return self._texts[id(expression)]


def _use_of(start: End, flow: Flow) -> Use:
    uses = flow.uses
    if start in uses.named:
        return Use.NAMED
    if start in uses.starred or (isinstance(start, Column) and start.table in flow.copies):
        return Use.STAR
    return Use.WHOLE_ROW if start in uses.in_whole_rows else Use.NAMED


def _copied(flow: Flow) -> list[tuple[Column, Value]]:
    """`*` over a table of unknown columns carries at least those that some statement names."""
    if not flow.target or flow.target.is_closed:
        return []
    own = {column.name.key for column, _ in flow.written}
    columns = (c for table in flow.copies for c in table.columns if c.name.key not in own)
    return [(flow.target.column(column.name), Value.of(column)) for column in columns]


def _ordered(columns: Iterable[Column]) -> list[Column]:
    return sorted(columns, key=lambda column: (str(column.table), column.name.key))
