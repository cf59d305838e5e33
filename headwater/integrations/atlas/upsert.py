"""Writing entities: what is given replaces what was there, and what is left out stays."""

import json
from collections import defaultdict

from catalog.batch import IdRow
from catalog.batch.properties import Properties
from catalog.errors import HeadwaterError, quoted
from catalog.vocabulary import Role
from catalog.write.editor import Editor, manual_revision_meta
from catalog.write.merge import Merge
from headwater.integrations.atlas.calls import AtlasError, Call, unsupported
from headwater.integrations.atlas.identifiers import (
    entity_with,
    no_such_guid,
    place_named,
    qualified_name_of,
)
from headwater.integrations.atlas.labels import check_labels
from headwater.integrations.atlas.process_io import Lineage
from lineage.formats.atlas.documents import Entity, Reference
from lineage.formats.atlas.items import (
    LABELS,
    NAME_SCHEME,
    QUALIFIED_NAME,
    Item,
    free_name,
    holder_of,
    parents_first,
    tie_up,
)
from lineage.formats.atlas.type_system import Tie
from lineage.formats.resolver import EntityNode
from lineage.programs.writer import Writer


class Upsert:
    def __init__(self, call: Call, writer: Writer) -> None:
        self._call, self._writer = call, writer
        self._types, self._resolver = call.types, writer.resolver
        self._by_guid: dict[str, Item] = {}
        self._by_name: dict[str, list[Item]] = defaultdict(list)
        self._by_place: dict[EntityNode, Item] = {}
        self.lineage = Lineage(writer, call.types)
        self._moves: list[tuple[EntityNode, EntityNode, str]] = []  # with its new parent and name
        self.items: list[tuple[str, Item]] = []  # with the guid that each was given
        self.created, self.updated, self.deleted = (
            set[EntityNode](),
            set[EntityNode](),
            list[EntityNode](),
        )

    def write(self, documents: list[Entity]) -> None:
        for document in documents:
            self._add(document)
        given = list(dict.fromkeys(item for _, item in self.items))
        for item in given:
            related = item.document.relationship_attributes if item.document else {}
            if strays := [
                n for n, v in related.items() if v and n not in self._types.slots(item.type)
            ]:
                raise unsupported(f"The relationship attribute {quoted(strays[0])} of {item.type}")
            tie_up(item, self._types, self._find)
        for item in parents_first(list(dict.fromkeys([*given, *self._by_place.values()]))):
            self._place(item)
        for item in given:
            self._remove_lost_children(item)
            self.lineage.note(item)
        self.write_lineage()

    def remove(self, place: EntityNode) -> None:
        """A process keeps its other inputs and outputs."""
        self._writer.remove(place)
        doomed = [place]
        for each in doomed:
            doomed += self._resolver.children(each)
            for process in {via for _, _, via in self._writer.flows(each) if via}:
                self.lineage.sides_of(process)
        self.deleted += doomed

    def write_lineage(self) -> None:
        self.lineage.write(self._by_place, self.deleted)
        self.updated |= self.lineage.changed - self.created

    def move(self) -> None:
        """After the commit, since a new parent may not have been stored before it."""
        for place, parent, name in self._moves:
            merge = Merge.begin()
            if not self._writer.is_free:
                raise HeadwaterError(
                    "Only a steward who sees the whole catalog may rename or move."
                )
            survivor = merge.identity(parent.id, name)
            merge.write(
                place.id,
                survivor,
                manual_revision_meta(Editor(str(self._call.user)), f"Moved {place.name}"),
            )
            place.id, place.name = survivor, name

    def _add(self, document: Entity) -> None:
        type_name, name, guid = document.type_name, document.qualified_name, document.guid
        if self._types.category(type_name) != "ENTITY":
            raise AtlasError("404-00-001", f"Given typename {type_name} was invalid")
        item = (
            self._by_guid.get(guid)
            or self._stored(guid)
            or self._named(type_name, name, exactly=True)
        )
        if item is None and not name and guid[:1] not in ("", "-"):
            raise no_such_guid(guid)
        item = item or Item(type_name, name)
        if type_name not in self._types.ancestors(item.type):
            raise HeadwaterError(f"{guid} is a {item.type}, and cannot become a {type_name}.")
        if (
            name != item.qualified_name
            and name
            and self._named(item.type, name, exactly=True) not in (None, item)
        ):
            raise AtlasError("409-00-004", f"Another {item.type} is named {quoted(name)}.")
        if earlier := item.document:
            merged = {
                part: getattr(earlier, part) | getattr(document, part)
                for part in ("attributes", "relationship_attributes")
            }
            document = document.model_copy(update=merged)
        item.document, item.qualified_name = document, name or item.qualified_name
        self._by_guid |= {guid: item} if guid else {}
        self._by_name[item.qualified_name].append(item)
        self.items.append((guid, item))

    def _stored(self, guid: str) -> Item | None:
        return (
            None
            if guid[:1] in ("", "-")
            else self._item_at(self._resolver.living(entity_with(guid)))
        )

    def _named(self, type_name: str, name: str, *, exactly: bool = False) -> Item | None:
        given = (
            item
            for item in self._by_name[name]
            if type_name in ("", *self._types.ancestors(item.type))
        )
        found = name and (
            next(given, None)
            or self._item_at(place_named(self._call, self._resolver, type_name, name))
        )
        return found if found and (found.type == type_name or not exactly) else None

    def _item_at(self, place: EntityNode | None) -> Item | None:
        if not (place and self._writer.may_see(place)):
            return None
        return self._by_place.setdefault(
            place, Item(place.type, qualified_name_of(self._resolver, place), place=place)
        )

    def _find(self, reference: Reference) -> Item:
        guid, name = reference.guid, reference.unique_name
        by_name = self._named(reference.type_name, name) if guid[:1] in ("", "-") else None
        if found := by_name or self._by_guid.get(guid) or self._stored(guid):
            return found
        raise AtlasError("404-00-00A", f"Referenced entity {quoted(name or guid)} is not found")

    def _place(self, item: Item) -> None:
        writer, stored = self._writer, item.place
        role = self._call.attributes.role_of(item.type)
        holder = (
            stored.parent
            if stored and stored.parent and not item.parent
            else holder_of(item, role, self._resolver)
        )

        def is_taken(other: EntityNode) -> bool:
            is_ours = other in self._by_place or bool(qualified_name_of(self._resolver, other))
            return other is not stored and (is_ours or other.type != item.type)

        shown = (writer.properties(stored).get("name") or [stored.name])[0] if stored else ""
        is_renamed = (
            bool(item.document and item.document.attributes.get("name")) and item.name != shown
        )
        if stored and holder is stored.parent and not is_renamed:
            name = stored.name
        else:
            name = free_name(item, holder, self._resolver, is_taken)
        place = item.place = stored or self._resolver.child(
            holder, name, item.type, role, exact=True
        )
        self._by_place[place] = item
        if (holder, name) != (place.parent, place.name):
            writer.require(place)
            self._moves.append((place, holder, name))
            self.updated.add(place)
        if item.document and writer.update(
            place, self._changes(item, name, writer.properties(place))
        ):
            (self.updated if stored else self.created).add(place)
            writer.batch.builder.ids += [
                IdRow(writer.batch.refer(place), NAME_SCHEME, item.qualified_name)
            ] * bool(item.qualified_name)

    def _changes(self, item: Item, name: str, before: Properties) -> Properties:
        definitions = self._types.attributes(item.type)
        defaults = {
            n: d.default_value for n, d in definitions.items() if d.default_value and not before
        }
        values = defaults | {
            n: v for n, v in item.values(self._types).items() if v is not None or n not in defaults
        }
        try:
            if (
                not before
                and "name" in definitions
                and not definitions["name"].is_optional
                and not values.get("name")
            ):
                raise HeadwaterError("The attribute “name” is required.")
            changes = self._call.attributes.own(item.type, values)
            if changes or not before:
                self._call.attributes.require_whole(item.type, before | changes)
        except HeadwaterError as error:
            raise AtlasError(
                "404-00-007", f"Invalid {item.type} {quoted(item.name)}: {error}"
            ) from None
        if changes.get("name") == [name]:
            changes["name"] = []
        if (
            changes.get(QUALIFIED_NAME, [""])[:1] == [item.qualified_name]
            and item.qualified_name.startswith("/")
            and before
            and QUALIFIED_NAME not in before
        ):
            del changes[QUALIFIED_NAME]  # it is only the path that a read gave in its place
        labels = item.document.labels if item.document and not before else []
        return changes | ({LABELS: check_labels(labels)} if labels else {})

    def _remove_lost_children(self, item: Item) -> None:
        """A new list of columns takes the place of the old. Tables outlive their list."""
        slots, place = self._types.slots(item.type), item.place
        lists = {
            name for name in item.held if slots[name].tie == Tie.CHILD and name != "partitionKeys"
        }
        if not place or not lists or place.role == Role.CONTAINER:
            return
        kept = {other.place for other in self._by_place.values() if other.parent is item}
        keys = json.loads(next(iter(self._writer.properties(place).get("partitionKeys", [])), "[]"))
        for child in self._resolver.children(place):
            is_listed = any(slots[name].type in self._types.ancestors(child.type) for name in lists)
            if (
                is_listed
                and child not in kept
                and qualified_name_of(self._resolver, child) not in keys
            ):
                self.remove(child)
                self.updated.add(place)
