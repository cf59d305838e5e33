"""Applies curation.toml. What the home already has under one of its names is left as it is."""

from contextlib import suppress
from typing import Any

from django.contrib.auth.models import Group

from catalog.access import accounts
from catalog.errors import HeadwaterError
from catalog.models import AttributeDefinition, StorageUnit
from catalog.read import grants
from catalog.read.reader import CatalogReader
from catalog.read.tags import TagTree
from catalog.vocabulary import EdgeKind
from catalog.write.custom_attributes import define_custom
from catalog.write.edges import EdgeRef, add_edge
from catalog.write.editor import Editor
from catalog.write.entities import add_entity
from catalog.write.grants import add_grant
from catalog.write.properties import ANY_VERSION, edit_properties
from catalog.write.storage_units import save_storage_unit
from catalog.write.tag_definitions import TagDraft, define_tag
from catalog.write.tags import AssignmentOptions, BlockTarget, assign, block
from catalog.write.types import TypeDraft, define_type, extend_table_model

Plan = dict[str, Any]


def curate(plan: Plan, editor: Editor) -> None:
    for step in (_define, _edit, _tag, _grant):
        with suppress(HeadwaterError):  # it clashes with the home's own, which comes first
            step(plan, editor)


def _define(plan: Plan, editor: Editor) -> None:
    for given in plan["types"]:
        attributes = [AttributeDefinition(**fields) for fields in given.get("attributes", ())]
        draft = TypeDraft(given["name"], attributes=attributes, description=given["description"])
        (extend_table_model if "extends_table_model" in given else define_type)(draft, editor)
    for given in map(dict, plan["attributes"]):
        types = given.pop("types")
        define_custom(AttributeDefinition(**given), types, editor)


def _edit(plan: Plan, editor: Editor) -> None:
    def as_lists(properties: Plan) -> dict[str, list[str]]:
        return {name: [value] for name, value in properties.items()}

    for given in plan["entities"]:
        reader, (above, _, name) = CatalogReader.unrestricted(), given["at"].rpartition("/")
        add_entity(
            reader,
            reader.resolve(above),
            name,
            given["type"],
            as_lists(given.get("properties", {})),
            editor,
        )
    reader = CatalogReader.unrestricted()
    for given in plan["edges"]:
        add_edge(
            reader,
            EdgeRef(
                reader.resolve(given["start"]),
                reader.resolve(given["end"]),
                EdgeKind[given["kind"]],
            ),
            editor,
        )
    for path, properties in plan["edits"].items():
        edit_properties(reader, reader.resolve(path), as_lists(properties), ANY_VERSION, editor)


def _tag(plan: Plan, editor: Editor) -> None:
    reader, tags = CatalogReader.unrestricted(), TagTree.load()
    for given in plan["tags"]:
        tag = tags.find(given["name"]) or define_tag(
            TagDraft(given["name"], given.get("colour", "red"), given.get("about", "")), editor
        )
        terms = AssignmentOptions(
            attributes=given.get("attributes", {}) if tags.attributes_of(tag) else {}
        )
        assign(reader, [reader.resolve(path) for path in given["on"]], tag, terms, editor)
        for path, reason in given.get("blocks", {}).items():
            block(reader, BlockTarget(reader.resolve(path), tag=tag.pk), reason, editor)


def _grant(plan: Plan, editor: Editor) -> None:
    reader = CatalogReader.unrestricted()
    for name, providers in plan["storage_units"].items():
        save_storage_unit(
            StorageUnit(name=name),
            reader.describe([reader.provider_named(p) for p in providers]),
            editor,
        )
    for name, places in plan["groups"].items():
        group = accounts.save_group(Group(), name, [], by=editor.name)
        for place in places:
            add_grant(group, grants.grant_target_named(reader, place), by=editor.name)
