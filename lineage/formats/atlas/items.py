"""Atlas's entities, tied to each other and given their places in the tree."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from catalog import limits
from catalog.errors import HeadwaterError, quoted
from catalog.vocabulary import EXPRESSION, Role
from lineage.formats.atlas.documents import Entity, Reference
from lineage.formats.atlas.type_system import Tie, TypeSystem
from lineage.formats.documents import checked
from lineage.formats.resolver import EntityNode, EntityResolver

PROVIDER = "Atlas"
QUALIFIED_NAME = "qualifiedName"
LABELS = "labels"
NAME_SCHEME, GUID_SCHEME = "atlas name", "atlas guid"


@dataclass(eq=False)
class Item:
    type: str
    qualified_name: str
    document: Entity | None = None  # none if it is only referred to
    place: EntityNode | None = None
    parent: "Item | None" = None
    held: dict[str, list["Item"]] = field(default_factory=dict)  # only the attributes it was given

    @property
    def name(self) -> str:
        given = str(self.document.attributes.get("name") or "") if self.document else ""
        usual = self.place.name if self.place else self.qualified_name or self.type
        return given if given.strip() else usual

    @property
    def edge_properties(self) -> dict[str, list[str]]:
        said = self.document.attributes.get(EXPRESSION) if self.document else None
        return {EXPRESSION: [str(said)]} if said else {}

    def tied(self, types: TypeSystem, tie: Tie) -> list["Item"] | None:
        """None if it was given no attribute of that kind."""
        lists = [
            items for name, items in self.held.items() if types.slots(self.type)[name].tie == tie
        ]
        return [item for items in lists for item in items] if lists else None

    def values(self, types: TypeSystem) -> dict[str, Any]:
        """Its attributes that are not entities. An entity in a loose tie is kept by name."""
        given = self.document.attributes | self.document.custom_attributes if self.document else {}
        slots = types.slots(self.type)
        values = {name: value for name, value in given.items() if name not in slots}
        for name, items in self.held.items():
            if slots[name].tie == Tie.OTHER or name == "partitionKeys":
                values[name] = [item.qualified_name or item.name for item in items] or None
        for group, attributes in self.document.business_attributes.items() if self.document else ():
            values |= {f"{group}.{name}": value for name, value in attributes.items()}
        return values


def tie_up(item: Item, types: TypeSystem, find: Callable[[Reference], Item | None]) -> None:
    document, slots = item.document or Entity(type_name=item.type), types.slots(item.type)
    for name, value in [*document.attributes.items(), *document.relationship_attributes.items()]:
        if name in slots and value is not None and (value or name not in item.held):
            references = (
                checked(Reference, each) for each in (value if isinstance(value, list) else [value])
            )
            item.held[name] = list(
                filter(None, (find(r) for r in references if r.relationship_status != "DELETED"))
            )
    for parent in item.tied(types, Tie.PARENT) or []:
        item.parent = parent
    for child in item.tied(types, Tie.CHILD) or []:
        child.parent = item


def parents_first(items: list[Item]) -> Iterator[Item]:
    def depth(item: Item) -> int:
        for count in range(limits.TREE_DEPTH - 3):
            if not item.parent:
                return count
            item = item.parent
        raise HeadwaterError(f"{quoted(item.name)} lies inside itself, or too deep.")

    return iter(sorted(items, key=lambda item: (depth(item), item.qualified_name)))


def holder_of(item: Item, role: Role, places: EntityResolver) -> EntityNode:
    """What has no parent goes in its cluster's folder, if its qualified name ends in one."""
    if item.parent and item.parent.place:
        return item.parent.place
    cluster = item.qualified_name.partition("@")[2].partition(":")[0].strip()
    place = places.provider(PROVIDER)
    for name in filter(
        None, [cluster * ("/" not in cluster), "processes" * (role == Role.PROCESS)]
    ):
        place = places.child(place, name, "Folder", Role.CONTAINER, exact=True)
    return place


def free_name(
    item: Item, holder: EntityNode, places: EntityResolver, is_taken: Callable[[EntityNode], bool]
) -> str:
    """Atlas lets neighbours share a name, and Headwater does not."""
    guid = item.document.guid if item.document else ""
    for name in (
        item.name,
        item.qualified_name,
        f"{item.qualified_name or item.name} ({item.type})",
    ):
        other = places.at([name], below=holder)
        if name and len(name.encode()) <= limits.NAME_BYTES and not (other and is_taken(other)):
            return name
    return f"{item.name[:1000]} ({guid})"


def flows_of(
    process: EntityNode, inputs: list[EntityNode], outputs: list[EntityNode]
) -> list[tuple[EntityNode, EntityNode, EntityNode | None]]:
    """With no inputs or no outputs, the process is itself the edge's end."""
    via = process if inputs and outputs else None
    pairs = [(start, end) for start in inputs or [process] for end in outputs or [process]]
    return [(start, end, via) for start, end in pairs if inputs or outputs]
