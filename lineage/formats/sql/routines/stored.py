"""Reads the routines of other sources again, from the text that the catalog holds."""

from collections.abc import Iterator

from catalog.routines import Definition
from catalog.vocabulary import DEFINITIONS, PACKAGE_TYPE, ROUTINE_TYPES, SOURCE_CODE, Role
from lineage.formats.resolver import EntityNode
from lineage.formats.sql.dialects import Name, QualifiedName, SearchPath
from lineage.formats.sql.routines import syntax
from lineage.formats.sql.routines.model import Package
from lineage.formats.sql.routines.syntax import form
from lineage.formats.sql.routines.syntax.texts import span_of
from lineage.formats.sql.warehouse import Warehouse

TRIGGER_SUFFIX = " (trigger)"  # of the entity of a trigger that shares its name with a function

Parsed = tuple[form.Routine | form.Package, str, SearchPath]  # with its file and its search path


def definitions_named(
    name: Name, warehouse: Warehouse
) -> Iterator[tuple[EntityNode, QualifiedName, list[Parsed]]]:
    """Yield each stored routine or package of a name, with its name in SQL and its definitions.

    Those of the destination's provider hide any others. Those of other dialects are left out.
    """
    destination = warehouse.destination
    if destination is None:
        return
    resolver = destination.resolver
    named = (*resolver.stored_named(name.text), *resolver.stored_named(name.text + TRIGGER_SUFFIX))
    nodes = [
        node
        for node in named
        if node.type in (*ROUTINE_TYPES, PACKAGE_TYPE)
        and not (node.parent and node.parent.type == PACKAGE_TYPE)
    ]
    own = [node for node in nodes if node.lies_in(destination.provider)]
    for node in own if own or destination.is_exclusive else nodes:
        texts = (*node.parts[1:-1], node.name.removesuffix(TRIGGER_SUFFIX))
        if texts[-1].casefold() == name.text.casefold():  # and it is not a former name
            parts = tuple(map(warehouse.rules.stored_name, texts))
            yield node, parts, list(_parsed(node, warehouse))


def _parsed(node: EntityNode, warehouse: Warehouse) -> Iterator[Parsed]:
    rules = warehouse.rules
    if warehouse.destination is None:
        return
    properties = warehouse.destination.resolver.claimed_properties([node])[node]
    for definition in Definition.decode_all(properties.get(DEFINITIONS, [])):
        text = definition.text_among(properties.get(SOURCE_CODE, []))
        span = span_of(text, rules, definition.line) if definition.dialect == rules.name else None
        path = tuple(tuple(map(rules.stored_name, schema)) for schema in definition.search_path)
        for unit in syntax.parse(span, rules) if span else ():
            if isinstance(unit, form.Routine | form.Package):
                yield unit, definition.file, path


def find_member_nodes(package: Package, warehouse: Warehouse) -> None:
    if warehouse.destination is None or package.node is None:
        return
    resolver = warehouse.destination.resolver
    for routine in (*package.routines, *package.initialisers):
        routine.node = resolver.find(package.node, routine.parts[-1].text, Role.PROCESS)
