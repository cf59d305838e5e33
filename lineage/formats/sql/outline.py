"""Lists the tables that a statement names, before it is replayed and even if it has no tree."""

from dataclasses import dataclass, field

from sqlglot import exp

from lineage.formats.sql.dialects import DialectRules, QualifiedName
from lineage.formats.sql.parsing.parser import Statement
from lineage.formats.sql.query.from_clause import names_a_table
from lineage.formats.sql.query.locals import function_call
from lineage.formats.sql.schema.alterations import Action, Alteration, alterations_of
from lineage.formats.sql.splitting.tokens import Span, name_at
from lineage.formats.sql_trees.packing import nodes_of

_SOURCES = (exp.Table, exp.CTE, exp.Lateral, exp.TableFromRows)
_BEFORE_A_NAME = {"IF", "NOT", "EXISTS", "ONLY", "TABLE", "INTO", "OVERWRITE", "FROM", "LATERAL"}
_ENDS_FROM = {"WHERE", "GROUP", "ORDER", "HAVING", "UNION", "SELECT", "SET", "LIMIT", "WINDOW"}


@dataclass(frozen=True)
class Outline:
    """The tables that a statement creates and those that must exist first, as it writes them."""

    creates: list[QualifiedName] = field(default_factory=list)
    needs: list[QualifiedName] = field(default_factory=list)
    alterations: list[Alteration] = field(default_factory=list)


def outline_of(statement: Statement, rules: DialectRules) -> Outline:
    command = statement.command
    if command is None:
        return _outline_of_sql(statement, rules)
    outline = Outline() if statement.tree is None else _outline_of_sql(statement, rules)
    creates = [*outline.creates, *command.creates()]
    return Outline(creates, [*outline.needs, *command.needs()], outline.alterations)


def _outline_of_sql(statement: Statement, rules: DialectRules) -> Outline:
    if alterations := alterations_of(statement, rules):
        return _outline_of_alterations(alterations)
    if statement.tree is not None:
        return _outline_of_tree(statement.tree, rules)
    target, read = guess_tables(statement.span, rules)
    if not target:
        return Outline(needs=read)
    if statement.span.tokens[0].word == "CREATE":
        return Outline(creates=[target], needs=read)
    return Outline(needs=[*read, target])


def _outline_of_alterations(alterations: list[Alteration]) -> Outline:
    outline = Outline(alterations=alterations)
    for change in alterations:
        if change.kind != "TABLE" or not change.target:
            continue
        if change.action == Action.RENAME and change.new_name and not change.column:
            schema = change.target[: -len(change.new_name)]
            outline.creates.append((*schema, *change.new_name))
        if change.column or change.action != Action.DROP:
            outline.needs.append(change.target)
    return outline


def _outline_of_tree(tree: exp.Expr, rules: DialectRules) -> Outline:
    if isinstance(tree, exp.Comment) and isinstance(tree.this, exp.Column):
        table = rules.parts_of(tree.this)[:-1]
        return Outline(needs=[table] if table else [])

    created = tree.this.find(exp.Table) if isinstance(tree, exp.Create) else None
    creates = []
    named = []
    cte_names = set()
    for node in [node for node in nodes_of(tree) if isinstance(node, _SOURCES)]:
        if call := isinstance(node.this, exp.Anonymous | exp.Dot) and function_call(
            node.this, rules
        ):
            named.append(call.name)  # its definition tells which columns it gives
        if isinstance(node, exp.CTE):
            cte_names.add(node.alias.lower())
        elif isinstance(node, exp.Table) and names_a_table(node):
            if isinstance(node.parent, exp.Reference):
                continue  # a foreign key
            if node is created or isinstance(node.parent, exp.Into):
                creates.append(rules.parts_of(node))
            else:
                named.append(rules.parts_of(node))
    needs = [
        name
        for name in filter(None, named)
        if len(name) != 1 or name[0].text.lower() not in cte_names
    ]
    return Outline(creates, needs)


def guess_tables(span: Span, rules: DialectRules) -> tuple[QualifiedName, list[QualifiedName]]:
    """Guess from its tokens alone which table a statement writes, if any, and which it reads."""
    words = span.words()
    cte_names = {
        words[position - 2]
        for position in range(2, len(words))
        if words[position - 1 : position + 1] == ["AS", "("]
    }
    not_tables = (cte_names | _ENDS_FROM) - {"?"}
    target: QualifiedName = ()
    read: dict[QualifiedName, None] = {}
    query_depths = {0}  # the depths of parentheses at which a query is under way
    from_depths: set[int] = set()  # and those at which its FROM clause is
    for position, word in enumerate(words):
        depth = span.tokens[position].depth
        if word == ")":
            query_depths.discard(depth + 1)
            from_depths.discard(depth + 1)
        elif word in _ENDS_FROM:
            from_depths.discard(depth)
            if word == "SELECT":
                query_depths.add(depth)
        elif not target and depth == 0 and _introduces_target(words, position):
            target = name_at(span.tokens, _name_start(words, position), rules)
        elif (
            word == "JOIN"
            or (word == "," and depth in from_depths)
            or (depth in query_depths and _starts_from_clause(words, position))
        ):
            from_depths.add(depth)
            start = _name_start(words, position)
            name = name_at(span.tokens, start, rules)
            end = start + 2 * len(name) - 1
            is_call = words[end : end + 1] == ["("]
            if name and not is_call and (len(name) > 1 or words[start] not in not_tables):
                read[name] = None
    if target and words[0] == "CREATE" and (original := _guess_original(span, rules)):
        read[original] = None
    return target, [name for name in read if name != target]


def _guess_original(span: Span, rules: DialectRules) -> QualifiedName:
    """The table whose rows a new one gets by PARTITION OF, CLONE or COPY, if any."""
    words = span.words()
    for position in range(3, len(words) - 1):
        before, word, after = words[position - 1 : position + 2]
        if word == "SELECT":
            break
        is_copy = word in ("CLONE", "COPY") and after not in ("GRANTS", "TAGS", "AS")
        if span.tokens[position].depth == 0 and (is_copy or (before, word) == ("PARTITION", "OF")):
            return name_at(span.tokens, position + 1, rules)
    return ()


def _introduces_target(words: list[str], position: int) -> bool:
    word = words[position]
    if word in ("TABLE", "VIEW"):
        return words[0] == "CREATE" and position < 6
    return word in ("INSERT", "UPDATE", "MERGE", "DELETE") and words[0] in (word, "WITH")


def _starts_from_clause(words: list[str], position: int) -> bool:
    if words[position - 1] in ("DISTINCT", "DELETE"):
        return False
    if words[position] == "USING":
        return words[0] in ("MERGE", "DELETE")
    return words[position] == "FROM"


def _name_start(words: list[str], keyword: int) -> int:
    """Find where the name after a keyword starts, past words such as IF NOT EXISTS."""
    position = keyword + 1
    while position < len(words) and words[position] in _BEFORE_A_NAME:
        position += 1
    return position
