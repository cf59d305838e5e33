"""Writes entities: what is given replaces what was there, and what is left out stays."""

import json
from collections import defaultdict
from typing import NamedTuple

from catalog.batch import IdRow
from catalog.batch.properties import Properties
from catalog.errors import HeadwaterError, quoted
from catalog.vocabulary import Role
from headwater.integrations.atlas.calls import Call
from headwater.integrations.atlas.errors import (
    AtlasError,
    no_such_guid,
    no_such_reference,
    no_such_type,
    unsupported,
)
from headwater.integrations.atlas.identifiers import (
    entity_with_guid,
    is_placeholder,
    nodes_named,
    qualified_name_of,
)
from headwater.integrations.atlas.labels import check_labels
from headwater.integrations.atlas.process_io import LineageChanges
from headwater.integrations.atlas.related_entities import PARTITION_KEYS
from lineage.external_apis.writer import Writer
from lineage.formats.atlas.documents import Entity, Reference
from lineage.formats.atlas.items import (
    LABELS,
    NAME_SCHEME,
    QUALIFIED_NAME,
    Item,
    free_name,
    parent_node_of,
    parents_first,
    resolve_references,
)
from lineage.formats.atlas.type_system import RelationshipKind
from lineage.formats.resolver import EntityNode


class _Move(NamedTuple):
    node: EntityNode
    parent: EntityNode
    name: str


class Upsert:
    """The entities of one request, and what writing them has created, updated and deleted."""

    def __init__(self, call: Call, writer: Writer) -> None:
        self.created: set[EntityNode] = set()
        self.updated: set[EntityNode] = set()
        self.deleted: list[EntityNode] = []
        self._writer = writer
        self._resolver = writer.resolver
        self._types = call.types
        self._validator = call.validator
        self._lineage = LineageChanges(writer, call.types)
        self._given: list[tuple[str, Item]] = []  # with the guid that each was given
        self._by_guid: dict[str, Item] = {}
        self._by_name: dict[str, list[Item]] = defaultdict(list)
        self._by_node: dict[EntityNode, Item] = {}
        self._moves: list[_Move] = []

    def write(self, documents: list[Entity]) -> None:
        for document in documents:
            self._add(document)
        given = list(dict.fromkeys(item for _, item in self._given))
        for item in given:
            self._check_relationship_attributes(item)
            resolve_references(item, self._types, self._item_referred_to)
        # A stored entity that is only referred to may get a new parent too.
        involved = list(dict.fromkeys([*given, *self._by_node.values()]))
        nodes = {item: self._write_item(item) for item in parents_first(involved)}
        for item in given:
            self._remove_unlisted_children(item, nodes[item])
            self._lineage.add(item, nodes[item])
        self.write_lineage()

    def remove(self, node: EntityNode) -> None:
        """Delete a node and all below it. A process keeps its other inputs and outputs."""
        self._writer.remove(node)
        removed = [node]
        for each in removed:
            removed += self._resolver.stored_children(each)
            for flow in self._writer.flows(each):
                if flow.via:
                    self._lineage.track(flow.via)
        self.deleted += removed

    def write_lineage(self) -> None:
        self._lineage.write(self._by_node, set(self.deleted))
        self.updated |= self._lineage.changed - self.created

    def apply_moves(self) -> None:
        """Rename and move entities. Call it after the commit, which stores their new parents."""
        for move in self._moves:
            self._writer.move(move.node, move.parent, move.name)

    def written_nodes(self) -> list[tuple[str, EntityNode]]:
        """For each document in order, the guid that it came with and its node."""
        return [(guid, item.node) for guid, item in self._given if item.node]

    def created_documents(self) -> dict[EntityNode, Entity]:
        return {
            item.node: item.document
            for _, item in self._given
            if item.node and item.document and item.node in self.created
        }

    # Telling which entity a document or a reference means

    def _add(self, document: Entity) -> None:
        item = self._item_for(document)
        guid = document.guid
        name = document.qualified_name
        if document.type_name not in self._types.ancestors(item.type):
            message = f"{guid} is a {item.type}, and cannot become a {document.type_name}."
            raise HeadwaterError(message)
        is_new_name = name != item.qualified_name
        if is_new_name and self._item_of_exact_type(item.type, name) not in (None, item):
            raise AtlasError("409-00-004", f"Another {item.type} is named {quoted(name)}.")
        item.document = _merged(item.document, document) if item.document else document
        item.qualified_name = name or item.qualified_name
        if guid:
            self._by_guid[guid] = item
        self._by_name[item.qualified_name].append(item)
        self._given.append((guid, item))

    def _item_for(self, document: Entity) -> Item:
        """The item that a document speaks of: an earlier one, a stored one or a new one."""
        type_name = document.type_name
        name = document.qualified_name
        if self._types.category(type_name) != "ENTITY":
            raise no_such_type(type_name)
        item = self._item_with_guid(document.guid) or self._item_of_exact_type(type_name, name)
        if item is None and not name and not is_placeholder(document.guid):
            raise no_such_guid(document.guid)
        return item or Item(type_name, name)

    def _item_referred_to(self, reference: Reference) -> Item:
        item = None
        if is_placeholder(reference.guid):
            item = self._item_named(reference.type_name, reference.unique_name)
        item = item or self._item_with_guid(reference.guid)
        if item is None:
            raise no_such_reference(reference.unique_name or reference.guid)
        return item

    def _item_with_guid(self, guid: str) -> Item | None:
        if guid in self._by_guid or is_placeholder(guid):
            return self._by_guid.get(guid)
        node = self._writer.visible_node(entity_with_guid(guid))
        return self._item_of(node) if node else None

    def _item_named(self, type_name: str, name: str) -> Item | None:
        """The item with this qualified name, of this type or a subtype."""
        if not name:
            return None
        for item in self._by_name[name]:
            if not type_name or type_name in self._types.ancestors(item.type):
                return item
        nodes = nodes_named(self._resolver, self._types, name, type_name)
        node = next(filter(self._writer.can_see, nodes), None)
        return self._item_of(node) if node else None

    def _item_of_exact_type(self, type_name: str, name: str) -> Item | None:
        item = self._item_named(type_name, name)
        return item if item and item.type == type_name else None

    def _item_of(self, node: EntityNode) -> Item:
        if node not in self._by_node:
            self._by_node[node] = Item(node.type, qualified_name_of(self._resolver, node))
            self._by_node[node].node = node
        return self._by_node[node]

    def _check_relationship_attributes(self, item: Item) -> None:
        given = item.document.relationship_attributes if item.document else {}
        for name, value in given.items():
            if value and name not in self._types.slots(item.type):
                raise unsupported(f"The relationship attribute {quoted(name)} of {item.type}")

    # Writing

    def _write_item(self, item: Item) -> EntityNode:
        """Give an item its node in the tree, and write its attributes."""
        stored = item.node
        role = self._validator.role_of(item.type)
        if stored and stored.parent and not item.parent:
            parent = stored.parent
        else:
            parent = parent_node_of(item, role, self._resolver)
        name = self._name_in_tree(item, parent)
        node = stored or self._resolver.child(parent, name, item.type, role, exact=True)
        item.node = node
        self._by_node[node] = item

        if parent is not node.parent or name != node.name:
            self._writer.require_writable(node)
            self._moves.append(_Move(node, parent, name))
            self.updated.add(node)
        if item.document is None:
            return node
        changes = self._changes(item, item.document, name, self._writer.properties(node))
        if self._writer.update(node, changes):
            (self.updated if stored else self.created).add(node)
            if item.qualified_name:
                batch = self._writer.batch
                batch.builder.ids.append(IdRow(batch.refer(node), NAME_SCHEME, item.qualified_name))
        return node

    def _name_in_tree(self, item: Item, parent: EntityNode) -> str:
        """The name under which the item goes below this parent. Siblings cannot share one."""
        stored = item.node
        if stored and parent is stored.parent and not self._is_renamed(item, stored):
            return stored.name

        def is_taken(other: EntityNode) -> bool:
            # An entity of this type that Atlas does not know yet is taken to be the same one.
            is_known = other in self._by_node or bool(qualified_name_of(self._resolver, other))
            return other is not stored and (is_known or other.type != item.type)

        return free_name(item, parent, self._resolver, is_taken)

    def _is_renamed(self, item: Item, stored: EntityNode) -> bool:
        if not (item.document and item.document.attributes.get("name")):
            return False
        return item.name != self._writer.properties(stored).get("name", [stored.name])[0]

    def _changes(self, item: Item, document: Entity, name: str, before: Properties) -> Properties:
        """The properties to write, given the item's name in the tree and those that it has."""
        try:
            changes = self._checked_values(item, before)
        except HeadwaterError as error:
            message = f"Invalid {item.type} {quoted(item.name)}: {error}"
            raise AtlasError("404-00-007", message) from None
        if changes.get("name") == [name]:
            changes["name"] = []  # the tree holds it
        # A read gives the path of an entity that has no qualified name, and clients send it back.
        goes_by_path = bool(before) and QUALIFIED_NAME not in before
        is_path = item.qualified_name.startswith("/")
        if goes_by_path and is_path and changes.get(QUALIFIED_NAME) == [item.qualified_name]:
            del changes[QUALIFIED_NAME]
        if document.labels and not before:
            changes[LABELS] = check_labels(document.labels)
        return changes

    def _checked_values(self, item: Item, before: Properties) -> Properties:
        values = item.values(self._types)
        if not before:
            definitions = self._types.attributes(item.type)
            for name, definition in definitions.items():
                if definition.default_value and values.get(name) is None:
                    values[name] = definition.default_value
            needs_name = "name" in definitions and not definitions["name"].is_optional
            if needs_name and not values.get("name"):
                raise HeadwaterError("The attribute “name” is required.")
        changes = self._validator.own(item.type, values)
        if changes or not before:
            self._validator.require_complete(item.type, before | changes)
        return changes

    def _remove_unlisted_children(self, item: Item, node: EntityNode) -> None:
        """Delete the columns that a new list leaves out. A database's tables outlive its list."""
        slots = self._types.slots(item.type)
        listed_types = {
            slots[name].type
            for name in item.references
            if slots[name].kind == RelationshipKind.CHILD and name != PARTITION_KEYS
        }
        if not listed_types or node.role == Role.CONTAINER:
            return
        listed = {other.node for other in self._by_node.values() if other.parent is item}
        partition_keys = json.loads(self._writer.properties(node).get(PARTITION_KEYS, ["[]"])[0])
        for child in self._resolver.stored_children(node):
            if child in listed or listed_types.isdisjoint(self._types.ancestors(child.type)):
                continue
            if qualified_name_of(self._resolver, child) not in partition_keys:
                self.remove(child)
                self.updated.add(node)


def _merged(earlier: Entity, later: Entity) -> Entity:
    """One document for an entity that a request gives twice."""
    related = earlier.relationship_attributes | later.relationship_attributes
    attributes = earlier.attributes | later.attributes
    return later.model_copy(update={"attributes": attributes, "relationship_attributes": related})
