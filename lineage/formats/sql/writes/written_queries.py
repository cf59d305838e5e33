"""Finds the table that is written through a subquery or a common table expression."""

from dataclasses import dataclass, field

from sqlglot import exp

from lineage.formats.sql.context import NotFollowedError, StatementContext
from lineage.formats.sql.dialects import Name
from lineage.formats.sql.query.from_clause import names_a_table

_NOT_FOLLOWED = "Which table is written through this query is not known."


@dataclass(frozen=True)
class WrittenTable:
    node: exp.Expr
    # The table's own names for the columns that SET names, by the keys of those.
    names: dict[str, Name] = field(default_factory=dict)


def written_table(context: StatementContext, statement: exp.Expr, node: exp.Expr) -> WrittenTable:
    updates = statement.find_all(exp.Update)
    sides = (
        item.this for update in updates for item in update.expressions if isinstance(item, exp.EQ)
    )
    assigned = [context.rules.name_of(side) for side in sides if isinstance(side, exp.Column)]
    written = WrittenTable(node, {name.key: name for name in assigned})
    seen: set[int] = set()
    while (query := _query_of(context, statement, written.node)) and id(query) not in seen:
        seen.add(id(query))
        written = _through(context, query, written.names)
    return written


def _query_of(context: StatementContext, statement: exp.Expr, node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.Subquery):
        return node.unnest()
    clause = statement.args.get("with_")
    if not clause or context.rules.name != "tsql" or node.args.get("db"):
        return None
    cte = next(
        (each for each in clause.expressions if each.alias.lower() == node.name.lower()), None
    )
    if cte and cte.args["alias"].columns and not isinstance(statement, exp.Delete):
        raise NotFollowedError(_NOT_FOLLOWED)
    return cte.this if cte else None


def _through(context: StatementContext, query: exp.Expr, names: dict[str, Name]) -> WrittenTable:
    """Go from a query to the one item of its FROM clause that has all the written columns."""
    clauses = [query.args.get("from_"), *(query.args.get("joins") or [])]
    items = [clause.this for clause in clauses if clause]
    own_names = {}
    for key, name in names.items():
        column = _selected_column(query, name)
        own_names[key] = name if column.is_star else context.rules.name_of(column)
        if len(items) > 1:
            items = [item for item in items if _has(context, item, column.table, own_names[key])]
    if len(items) != 1 or not (isinstance(items[0], exp.Subquery) or names_a_table(items[0])):
        raise NotFollowedError(_NOT_FOLLOWED)
    return WrittenTable(items[0], own_names)


def _selected_column(query: exp.Expr, name: Name) -> exp.Column:
    """Return the column, or the star, by which a query gives a name."""
    outputs = (
        each for each in query.expressions if each.alias_or_name.lower() == name.text.lower()
    )
    item = next(outputs, None)
    if item is None:
        stars = [each for each in query.expressions if each.is_star]
        is_of_one_table = len(stars) == 1 and isinstance(stars[0], exp.Column)
        return stars[0] if is_of_one_table else exp.Column(this=exp.Star())
    column = item.unalias()
    if not isinstance(column, exp.Column):
        raise NotFollowedError(_NOT_FOLLOWED)
    return column


def _has(context: StatementContext, item: exp.Expr, qualifier: str, name: Name) -> bool:
    """Whether an item of FROM may be the one that has a column."""
    if qualifier:
        return item.alias_or_name.lower() == qualifier.lower()
    table = context.find_table(context.table_name(item)) if names_a_table(item) else None
    return table is None or not table.is_closed or bool(table.find(name))
