"""Finds the names among a statement's tokens that its lineage does not account for.

This knows next to no grammar, so that it also catches clauses that nobody foresaw.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from sqlglot import exp

from lineage.formats.sql.context import StatementContext
from lineage.formats.sql.gaps import names_in
from lineage.formats.sql.keywords import DATA_FUNCTIONS, built_in_functions_of, keywords_of
from lineage.formats.sql.model import WRITING_KINDS, Column, Flow, Table
from lineage.formats.sql.outline import Outline
from lineage.formats.sql.splitting.tokens import Token

_BEFORE_A_TABLE = {"FROM", "JOIN", "INTO", "UPDATE", "TABLE", "USING", "LIKE", "CLONE"}
_BEFORE_A_NEW_NAME = {"AS", "CONSTRAINT", "COLLATE", ":", "@"}
_TAKES_A_NAME = {"identifier", "table", "regclass"}  # as a string
_DESCRIBES = {"comment", "description", "friendly_name"}
_IS_A_NAME = re.compile(r"""[a-z]?['"][\w$#."`\[\]]{1,300}['"]""", re.IGNORECASE)
_HOLDS_SQL = re.compile(r"\b(from|into|update|truncate|table|call|exec(ute)?|view)\s", re.I)


class Leftovers:
    """`tables` are those that the statement reads or writes, and `flows` what it has recorded."""

    def __init__(
        self, context: StatementContext, outline: Outline, tables: list[Table], flows: list[Flow]
    ) -> None:
        self._context = context
        self._outline = outline
        self._tables = tables
        self._flows = flows
        self._tokens = context.statement.span.tokens
        self._keywords = keywords_of(context.rules)
        self._positions: dict[str, list[int]] = defaultdict(list)  # of each name
        self._strings: set[int] = set()
        for position, token in enumerate(self._tokens):
            if token.kind == "string":
                self._strings.add(position)
            elif token.kind != "symbol":
                self._positions[_name_in(token)].append(position)

    def columns(self) -> list[Column]:
        """The columns of the statement's tables that it seems to name, and does not use."""
        unused = [column for column in self._named_columns if column not in self._used]
        return [column for column in unused if self._is_named(column)]

    def tables(self) -> set[tuple[str, ...]]:
        """The names that may be those of other tables, in the statement and in its strings."""
        names = {name for position in self._strings for name in self._names_in_string(position)}
        is_query = bool(self._context.uses.tables) or "select" in self._positions
        words = self._positions.keys() - self._used_names - self._table_names
        columns = {column.name.text.casefold() for column in self._named_columns}
        for word in words:
            for position in self._positions[word]:
                if word in self._keywords and self._tokens[position].kind == "word":
                    continue
                # A definition is full of names of other things, such as tablespaces.
                follows_keyword = self._word_at(position - 1) in _BEFORE_A_TABLE
                is_in_place = follows_keyword or (is_query and word not in columns)
                if is_in_place and self._may_name_a_table(word, position):
                    names.add((word,))
        return names

    @cached_property
    def _named_columns(self) -> list[Column]:
        """The columns of the statement's tables whose names occur in it."""
        columns = (column for table in self._tables for column in table.columns)
        return [column for column in columns if column.name.text.casefold() in self._positions]

    @cached_property
    def _used(self) -> set[Column]:
        used = set(self._context.uses.named)
        for flow in self._flows:
            used |= flow.uses.named  # as by an OUTPUT clause, which has flows of its own
            if flow.kind in WRITING_KINDS:
                used.update(column for column, _ in flow.assignments)
            elif flow.target and flow.kind != "delete":  # it defines them
                used.update(flow.target.columns)
        return used

    @cached_property
    def _used_names(self) -> set[str]:
        """The names of columns that are used, and other words that the analysis explains."""
        names = {column.name.text.casefold() for column in self._context.uses.named}
        for flow in self._flows:
            if flow.kind in WRITING_KINDS:
                names.update(column.name.text.casefold() for column, _ in flow.assignments)
        for name in self._outline.needs:
            temporary = self._context.temporary_tables.get(name[-1].key) if name else None
            if temporary:
                names.update(column.name.text.casefold() for column in temporary.columns)
        return names | self._context.uses.accounted

    @cached_property
    def _table_names(self) -> set[str]:
        """Each part of the name of each table that is read, written, made or altered."""
        outline = self._outline
        altered = [change.target for change in outline.alterations]
        names = [*outline.creates, *altered, *(table.parts for table in self._tables)]
        if self._context.statement.command or outline.alterations or not self._flows:
            names += outline.needs
        return {part.text.casefold() for name in names for part in name}

    def _is_named(self, column: Column) -> bool:
        word = column.name.text.casefold()
        for position in self._positions[word]:
            if not self._may_name_a_column(position):
                continue
            if self._word_at(position - 1) == ".":
                if self._is_qualified_as(column, self._tokens[position - 2]):
                    return True
            elif not self._is_explained(word, position):
                return True
        return False

    def _may_name_a_column(self, position: int) -> bool:
        """Whether a name is not that of a function, a qualifier, a type or an argument."""
        after = self._word_at(position + 1)
        is_argument = after + self._word_at(position + 2) in ("=>", ":=")
        before = self._word_at(position - 1)
        is_element = before == "NAME" and self._word_at(position - 3) == "XMLELEMENT"
        is_new_name = before in _BEFORE_A_NEW_NAME or is_element
        is_prefix = position + 1 in self._strings  # as in N'text' or DATE '2020-01-01'
        return not (after in ("(", ".") or is_argument or is_new_name or is_prefix)

    def _is_qualified_as(self, column: Column, qualifier: Token) -> bool:
        """Whether a qualifier means the column's table, and none in which that name is used."""
        word = _name_in(qualifier)
        if word not in self._names_after_table(column.table):
            return False
        meant = self._tables_by_qualifier.get(word, set())
        if column.table.parts[-1].text.casefold() not in meant:
            return False
        namesakes = [table for table in self._tables if table.parts[-1].text.casefold() in meant]
        known = {table.parts[-1].text.casefold() for table in namesakes}
        is_used = any(table.find(column.name) in self._used for table in namesakes)
        return meant == known and not is_used and word not in self._context.uses.accounted

    def _names_after_table(self, table: Table) -> set[str]:
        """A table's name, and the words soon after it, among which are its aliases."""
        name = table.parts[-1].text.casefold()
        if name not in self._positions:  # it is within a longer quoted name, or a synonym's
            return set(self._positions)
        following = (self._tokens[at + 1 : at + 3] for at in self._positions[name])
        return {name, *(_name_in(token) for tokens in following for token in tokens)}

    def _is_explained(self, word: str, position: int) -> bool:
        """Whether a bare word is something else: another column, an alias or a keyword."""
        if word in self._used_names or word in self._table_names or word in self._aliases:
            return True
        if word in self._column_references:
            return False
        return self._tokens[position].kind == "word" and (
            word in self._keywords or word in self._other_words_in_tree
        )

    def _may_name_a_table(self, word: str, position: int) -> bool:
        token = self._tokens[position]
        if token.kind == "word" and not word[0].isalpha():
            return False
        if not self._may_name_a_column(position) or word in self._plain_aliases:
            return False
        follows_keyword = self._word_at(position - 1) in _BEFORE_A_TABLE
        before = _name_in(self._tokens[position - 1])
        if not follows_keyword and (before in self._table_names or before in self._plain_aliases):
            return False  # an alias without AS
        if word in self._aliases or (word in self._column_references and not follows_keyword):
            return False
        return word not in self._other_words_in_tree and not self._is_temporary(word)

    @cached_property
    def _plain_aliases(self) -> set[str]:
        """Names that are plainly those of aliases or queries. They save a walk of the tree."""
        names: set[str] = set()
        for position in self._positions.get("as", ()):
            is_of_query = self._word_at(position + 1) == "("
            name = position - 1 if is_of_query else position + 1
            names.update(map(_name_in, self._tokens[name : name + 1]))
        return names

    def _is_temporary(self, word: str) -> bool:
        return any(key.casefold() == word for key in self._context.temporary_tables)

    def _names_in_string(self, position: int) -> set[tuple[str, ...]]:
        """The names in a string, unless it is data or a description."""
        text = self._tokens[position].text
        is_a_name = bool(_IS_A_NAME.fullmatch(text))
        if not (is_a_name or _HOLDS_SQL.search(text)):
            return set()
        before = [_name_in(token) for token in self._tokens[max(position - 3, 0) : position]]
        if _DESCRIBES.intersection(before):
            return set()
        function = self._function_around[position]
        takes_a_sequence = function.endswith("val")  # nextval, currval and setval
        is_cast = self._word_at(position + 3) == "REGCLASS" and not takes_a_sequence
        if is_cast or function in _TAKES_A_NAME or self._is_unknown_function(function):
            return {name for name in names_in(text) if is_a_name or name[-1] not in self._keywords}
        return set()

    def _is_unknown_function(self, name: str) -> bool:
        is_known = (
            name in self._keywords
            or name in built_in_functions_of(self._context.rules)
            or name.startswith(DATA_FUNCTIONS)
            or name in self._context.uses.accounted
            or name in self._table_names
        )
        return bool(name) and (name == "options" or not is_known)

    @cached_property
    def _function_around(self) -> dict[int, str]:
        """For each string, the innermost function that takes it and does more than build text."""
        functions = {}
        enclosing = [""]
        for position, token in enumerate(self._tokens):
            if token.kind == "string":
                functions[position] = enclosing[-1]
            elif token.text == "(":
                before = self._tokens[position - 1]
                name = _name_in(before) if position and before.kind != "symbol" else ""
                passes_text_on = name in ("", "concat", "format", "replace")
                enclosing.append(enclosing[-1] if passes_text_on else name)
            elif token.text == ")" and len(enclosing) > 1:
                enclosing.pop()
        return functions

    def _word_at(self, position: int) -> str:
        return self._tokens[position].word if 0 <= position < len(self._tokens) else ""

    # Most statements leave nothing over, and so their trees are not walked again.

    @cached_property
    def _named_nodes(self) -> list[exp.Expr]:
        tree = self._context.statement.tree
        kinds = (exp.Identifier, exp.Var, exp.Anonymous, exp.DataType)
        return list(tree.find_all(*kinds)) if tree else []

    def _identifiers(self) -> Iterator[exp.Expr]:
        return (node for node in self._named_nodes if isinstance(node, exp.Identifier))

    @cached_property
    def _aliases(self) -> set[str]:
        """The names that the statement itself gives to tables, columns and windows."""
        definers = (exp.TableAlias, exp.ColumnDef, exp.Schema, exp.Lambda, exp.PropertyEQ)
        return {
            node.name.casefold()
            for node in self._identifiers()
            if isinstance(node.parent, (*definers, exp.Window)) or node.arg_key == "alias"
        }

    @cached_property
    def _column_references(self) -> set[str]:
        return {
            node.name.casefold()
            for node in self._identifiers()
            if isinstance(node.parent, exp.Column | exp.Dot)
        }

    @cached_property
    def _other_words_in_tree(self) -> set[str]:
        """Units, types and options, such as the `dd` of DATEADD(dd, 1, day)."""
        words = {node.name for node in self._named_nodes if not isinstance(node, exp.Identifier)}
        words |= {node.name for node in self._identifiers() if node.find_ancestor(exp.DataType)}
        return {word.casefold() for word in words}

    @cached_property
    def _tables_by_qualifier(self) -> dict[str, set[str]]:
        """The names of the tables that each alias or name stands for. A subquery's name is ""."""
        meant: dict[str, set[str]] = defaultdict(set)
        for node in self._identifiers():
            if isinstance(node.parent, exp.Table) and node.arg_key == "this":
                meant[node.parent.alias_or_name.casefold()].add(node.name.casefold())
            elif isinstance(node.parent, exp.TableAlias) and node.arg_key == "this":
                owner = node.parent.parent
                if not (isinstance(owner, exp.Table) and owner.name) or node.parent.columns:
                    meant[node.name.casefold()].add("")
        return meant


def _name_in(token: Token) -> str:
    """A token's name. BigQuery's backticks hold a whole dotted name, of which this is the last."""
    if token.kind != "name":
        return token.text.casefold()
    name = token.text[1:-1].casefold()
    return name.rpartition(".")[2] if token.text.startswith("`") else name
