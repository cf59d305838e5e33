"""Datasets that lie outside the database: files, stages, and the tables of linked servers.

They are open, so their columns are those that statements name.
"""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from catalog.vocabulary import Role
from lineage.formats.resolver import EntityNode
from lineage.formats.runs.names import node_of
from lineage.formats.runs.observations import DatasetRef
from lineage.formats.sql.dialects import Name, QualifiedName
from lineage.formats.sql.model import Table
from lineage.formats.sql.warehouse import Warehouse

if TYPE_CHECKING:
    from lineage.formats.sql.context import StatementContext

FILE = "File"
STAGE = "Stage"
MARK = "@"  # before the name of a stage or a link
AS_FILE = Name(MARK, MARK)  # before a path, where a table's name is wanted
# The credentials of a URL, and all from its query or a wildcard on.
_NOT_THE_PLACE = re.compile(r"(?<=://)[^/@:]*:[^/@]*@|[?*].*", re.S)
_URL = re.compile(r"(\w+://[^/]+)/*(.*)", re.S)


def file(context: "StatementContext", written: str) -> Table:
    """Return the file at a path. It is the entity that a pipeline's events would mean by it."""
    warehouse = context.warehouse
    path = _NOT_THE_PLACE.sub("", written).rstrip("/") or written
    table = warehouse.mention((_apart(path),), ((),))
    table.type = FILE
    if table.node is None and warehouse.destination:
        url = _URL.fullmatch(path)
        namespace, name = url.groups() if url else ("file", path.removeprefix("file://"))
        node = node_of(warehouse.destination.resolver, DatasetRef(namespace, name or "/"))
        node.type = node.type if node.id else FILE
        _put_at(warehouse, table, node)
    return table


def stage(context: "StatementContext", name: QualifiedName) -> Table:
    path = context.statement.search_path
    stored = context.warehouse.find(name, path)
    if stored and stored.type == STAGE:
        stored.is_closed = False
        return stored
    *schema, own = context.warehouse.full_names(name, path)[0]
    table = context.warehouse.mention((*schema, _apart(own.text)), ((),))
    table.type = STAGE
    return table


def name_stages(warehouse: Warehouse) -> None:
    """Mark the name of each new stage that shares it with a table."""
    for table in warehouse.tables:
        if table.type == STAGE and table.node is None:
            *schema, own = table.parts
            namesakes = warehouse.matching((*schema, warehouse.rules.stored_name(own.text)))
            if any(other.type != STAGE for other in namesakes):
                table.parts = (*schema, replace(own, text=own.key))


def remote_table(context: "StatementContext", link: Name, name: QualifiedName) -> Table:
    """Return a table behind a link. It lies in the provider that is named after the link."""
    warehouse = context.warehouse
    parts = (_apart(link.text), *name[:-1], _apart(name[-1].text))
    table = warehouse.mention(parts, ((),))
    if table.node is not None or warehouse.destination is None:
        return table
    resolver = warehouse.destination.resolver
    node = resolver.provider(link.text)
    if declared := _declared_in(warehouse, node, name):
        table.is_dropped = True  # the catalog's stands in for it
        return declared
    for depth, part in enumerate(name[:-1], 2):
        node = resolver.child(
            node, part.text, "Schema" if depth == len(name) else "Database", Role.CONTAINER
        )
    _put_at(warehouse, table, resolver.child(node, name[-1].text, "Table", Role.DATASET))
    return table


def _declared_in(warehouse: Warehouse, provider: EntityNode, name: QualifiedName) -> Table | None:
    """Find the only declared dataset of a provider whose path ends with a name."""
    wanted = [part.text.casefold() for part in name]
    found = [
        node
        for node in warehouse.stored_nodes(name[-1], Role.DATASET)
        if node.is_declared
        and node.lies_in(provider)
        and all(
            one.casefold() == other
            for one, other in zip(node.parts[:0:-1], wanted[::-1], strict=False)
        )
    ]
    return warehouse.table_of(found[0]) if len(found) == 1 else None


def is_outside(table: Table) -> bool:
    return table.parts[-1].key.startswith(MARK)


def is_no_other_table(warehouse: Warehouse, table: Table) -> bool:
    """Whether an undefined dataset is sure not to be a defined table of its name.

    That holds for files and stages, and for a remote table whose namesake the same scripts define.
    """
    if table.type in (FILE, STAGE):
        return True
    if not is_outside(table):
        return False
    name = (*table.parts[1:-1], warehouse.rules.stored_name(table.parts[-1].text))
    return any(other.is_declared for other in warehouse.matching(name))


def _apart(text: str) -> Name:
    """Make a name that matches no table's."""
    return Name(text, MARK + text, is_exact=True)


def _put_at(warehouse: Warehouse, table: Table, node: EntityNode) -> None:
    """Give a table an entity, and the columns that other sources have named in it."""
    table.node = node
    for child in warehouse.destination.resolver.columns(node) if warehouse.destination else []:
        table.column(warehouse.rules.stored_name(child.name)).node = child
