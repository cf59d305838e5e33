"""Gives routines, packages, parameters and results their entities, and claims them."""

import re
from collections import defaultdict
from collections.abc import Callable

from catalog.batch.properties import Properties
from catalog.routines import Definition, text_digest
from catalog.vocabulary import (
    CALLABLE_TYPES,
    DATA_TYPE,
    DEFINITIONS,
    LANGUAGE,
    PACKAGE_TYPE,
    PARAMETER_TYPE,
    POSITION,
    SIGNATURE,
    SOURCE_CODE,
    Role,
)
from lineage.formats.resolver import EntityNode, EntityResolver
from lineage.formats.sql.dialects import DialectRules, QualifiedName, SearchPath
from lineage.formats.sql.model import Port, Script
from lineage.formats.sql.routines.model import Package, Routine
from lineage.formats.sql.routines.registry import RoutineRegistry
from lineage.formats.sql.routines.signatures import signature_of
from lineage.formats.sql.routines.stored import TRIGGER_SUFFIX
from lineage.formats.sql.routines.syntax import form
from lineage.formats.tree_batch import TreeBatchBuilder


class RoutineClaims:
    """`schema_node` gives the entity of a schema, and `remarks_of` a script's gaps and problems."""

    def __init__(
        self,
        batch: TreeBatchBuilder,
        resolver: EntityResolver,
        rules: DialectRules,
        schema_node: Callable[[QualifiedName], EntityNode],
        remarks_of: Callable[[Script], Properties],
    ) -> None:
        self._batch = batch
        self._resolver = resolver
        self._rules = rules
        self._schema_node = schema_node
        self._remarks_of = remarks_of
        self._claimed: set[Routine] = set()
        self._callable_names: set[tuple[str, ...]] = set()
        self._parameter_names: dict[EntityNode, set[str]] = defaultdict(set)

    def add_all(self, routines: RoutineRegistry, table_names: set[str]) -> None:
        """`table_names` are those of all known tables, in folded letter case."""
        defined = routines.defined
        self._callable_names = {
            _keys(each.parts) for each in defined if each.type in CALLABLE_TYPES
        }
        for package in routines.packages:
            self._add_package(package)
            defined += [each for each in package.initialisers if _has_remarks(each)]
        for routine in defined:
            node = self.node_of(routine)
            inputs = (port for port in routine.ports.values() if port.type == PARAMETER_TYPE)
            self._parameter_names[node].update(port.name.text for port in inputs)
        for routine in defined:
            for port in routine.ports.values():
                # A type that names a table is only in the signature, which grants can hide.
                words = re.findall(r"[\w$#]+|%", port.data_type.casefold())
                is_plain = "%" not in words and table_names.isdisjoint(words)
                data_type = port.data_type if is_plain else ""
                properties = {DATA_TYPE: data_type, POSITION: str(port.position)}
                self._batch.declare(self.port_node(port), properties)

    def node_of(self, routine: Routine) -> EntityNode:
        """Return a routine's entity. One that the scripts define is claimed the first time."""
        if routine.node is None:
            package = routine.package
            parent = (
                self._package_node(package) if package else self._schema_node(routine.parts[:-1])
            )
            name = routine.parts[-1].text
            if routine.type not in CALLABLE_TYPES and self._is_callable(routine, parent):
                name += TRIGGER_SUFFIX
            routine.node = self._resolver.child(
                parent, name, routine.type, Role.PROCESS, exact=routine.parts[-1].is_exact
            )
        if not routine.is_stored and routine not in self._claimed:
            self._claimed.add(routine)
            routine.node.type = routine.type
            properties = self._definition(
                routine.form, routine.key, routine.name, routine.search_path
            )
            properties[SIGNATURE] = [signature_of(routine.form)]
            properties[LANGUAGE] = [routine.form.language]
            self._batch.declare_with_ancestors(routine.node, properties | self._remarks_of(routine))
        return routine.node

    def port_node(self, port: Port) -> EntityNode:
        """Return a port's entity. A result is never a parameter's, or values would pass through."""
        assert isinstance(port.routine, Routine)  # noqa: S101 - only a routine makes ports
        parent = self.node_of(port.routine)
        name = port.name.text
        if port.type != PARAMETER_TYPE and name in self._parameter_names[parent]:
            name += " (out)"
        elif name in ("queries", "constants"):  # as the routine's statements are named
            name += f" ({port.type.lower()})"
        return self._resolver.child(parent, name, port.type, Role.PROCESS, exact=True)

    def _is_callable(self, routine: Routine, parent: EntityNode) -> bool:
        """Whether a function or procedure has the name of a trigger or task."""
        other = self._resolver.find(parent, routine.parts[-1].text, Role.PROCESS)
        is_stored = other is not None and other.type in CALLABLE_TYPES
        return is_stored or _keys(routine.parts) in self._callable_names

    def _add_package(self, package: Package) -> None:
        for key, part in {"": package.specification, "body": package.body}.items():
            if part and part.origin:
                properties = self._definition(part.form, key, part.file, part.search_path)
                self._batch.declare_with_ancestors(self._package_node(package), properties)

    def _package_node(self, package: Package) -> EntityNode:
        if package.node is None:
            schema = self._schema_node(package.parts[:-1])
            name = package.parts[-1].text
            package.node = self._resolver.child(schema, name, PACKAGE_TYPE, Role.CONTAINER)
        return package.node

    def _definition(self, node: form.Node, key: str, file: str, path: SearchPath) -> Properties:
        definition = Definition(
            key=key,
            file=file,
            line=node.line,
            digest=text_digest(node.span.text),
            dialect=self._rules.name,
            search_path=tuple(tuple(name.text for name in schema) for schema in path),
        )
        return {SOURCE_CODE: [node.span.text], DEFINITIONS: [definition.encode()]}


def _has_remarks(routine: Routine) -> bool:
    return not routine.is_stored and any(not gap.is_latent for gap in routine.gaps)


def _keys(parts: QualifiedName) -> tuple[str, ...]:
    return tuple(part.key for part in parts)
