"""Which tables a statement names, told before it is run, and even if it cannot be parsed."""

from dataclasses import dataclass, field

from sqlglot import exp

from lineage.formats.sql.alterations import Action, Alteration, alterations_of
from lineage.formats.sql.dialects import Qualified, Rules
from lineage.formats.sql.search_path import name_at
from lineage.formats.sql.sources import names_a_table
from lineage.formats.sql.splitter import Token
from lineage.formats.sql.trees import Statement

_BEFORE_A_NAME = {"IF", "NOT", "EXISTS", "ONLY", "TABLE", "INTO", "OVERWRITE", "FROM", "LATERAL"}
_ENDS_FROM = {"WHERE", "GROUP", "ORDER", "HAVING", "UNION", "SELECT", "SET", "LIMIT", "WINDOW"}


@dataclass(frozen=True)
class Outline:
    makes: list[Qualified] = field(default_factory=list)
    needs: list[Qualified] = field(default_factory=list)
    alterations: list[Alteration] = field(default_factory=list)


def outline_of(statement: Statement, rules: Rules) -> Outline:
    tree, alterations = statement.tree, alterations_of(statement, rules)
    if alterations:
        tables = [change for change in alterations if change.kind == "TABLE" and change.target]
        renamed = [c for c in tables if c.action == Action.RENAME and not c.column and c.new_name]
        makes = [(*change.target[: -len(change.new_name)], *change.new_name) for change in renamed]
        return Outline(
            makes, [c.target for c in tables if c.column or c.action != Action.DROP], alterations
        )
    if tree is None:
        target, read = tables_in_words(statement.piece.tokens, rules)
        if target and statement.piece.tokens[0].word == "CREATE":
            return Outline([target], read)
        return Outline([], [*read, *filter(None, [target])])
    if isinstance(tree, exp.Comment) and isinstance(tree.this, exp.Column):
        return Outline([], list(filter(None, [rules.parts_of(tree.this)[:-1]])))
    created = tree.this.find(exp.Table) if isinstance(tree, exp.Create) else None
    outline, common = Outline(), set()
    for node in tree.find_all(exp.Table, exp.CTE):
        if isinstance(node, exp.CTE):
            common.add(node.alias.lower())
        elif (
            isinstance(node, exp.Table)
            and names_a_table(node)
            and not isinstance(node.parent, exp.Reference)
        ):
            is_made = node is created or isinstance(node.parent, exp.Into)
            (outline.makes if is_made else outline.needs).append(rules.parts_of(node))
    is_shadowed = [len(name) == 1 and name[0].text.lower() in common for name in outline.needs]
    return Outline(
        outline.makes,
        [n for n, hidden in zip(outline.needs, is_shadowed, strict=True) if not hidden],
    )


def tables_in_words(tokens: list[Token], rules: Rules) -> tuple[Qualified, list[Qualified]]:
    """What it seems to write, and what it seems to read."""
    words = [token.word for token in tokens]
    common = {words[p - 2] for p in range(2, len(words)) if words[p - 1 : p + 1] == ["AS", "("]}
    target: Qualified = ()
    read: dict[Qualified, None] = {}
    querying, listing = {0}, set()  # the depths at which a query, and its FROM, are under way
    for place, (word, token) in enumerate(zip(words, tokens, strict=True)):
        depth = token.depth
        if word == ")":
            querying.discard(depth + 1)
            listing.discard(depth + 1)
        elif word in _ENDS_FROM:
            listing.discard(depth)
            querying |= {depth} if word == "SELECT" else set()
        elif not (target or depth) and _opens_target(words, place):
            target = name_at(tokens, _skipped(words, place), rules)
        elif (
            word == "JOIN"
            or (word == "," and depth in listing)
            or (
                word in ("FROM", "USING")
                and depth in querying
                and words[place - 1] not in ("DISTINCT", "DELETE")
                and (word == "FROM" or words[0] in ("MERGE", "DELETE"))
            )
        ):
            listing.add(depth)
            start = _skipped(words, place)
            name = name_at(tokens, start, rules)
            is_call = words[start + 2 * len(name) - 1 :][:1] == ["("]
            if (
                name
                and not is_call
                and not (len(name) == 1 and words[start] in (common | _ENDS_FROM) - {"?"})
            ):
                read[name] = None
    return target, [name for name in read if name != target]


def _opens_target(words: list[str], place: int) -> bool:
    if words[place] in ("TABLE", "VIEW"):
        return words[0] == "CREATE" and place < 6
    return words[place] in ("INSERT", "UPDATE", "MERGE", "DELETE") and words[0] in (
        words[place],
        "WITH",
    )


def _skipped(words: list[str], place: int) -> int:
    return next(
        (p for p in range(place + 1, len(words)) if words[p] not in _BEFORE_A_NAME), len(words)
    )
