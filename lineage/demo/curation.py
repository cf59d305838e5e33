"""Applies curation.toml. What the home already has under one of its names is left as it is."""

from contextlib import suppress
from typing import Any

from django.contrib.auth.models import Group

from catalog.access import accounts, grants, storage
from catalog.access.gate import full_view
from catalog.editing.edges import Link, add_edge
from catalog.editing.entities import add_entity
from catalog.editing.properties import ANY_VERSION, edit_properties
from catalog.entities.describe import describe
from catalog.entities.naming import provider_named, resolve
from catalog.errors import HeadwaterError
from catalog.history.people import Editor
from catalog.models import AttributeDefinition, StorageUnit
from catalog.tags.changing import Stop, Terms, assign, block
from catalog.tags.definitions import TagDraft, TagTree, define_tag
from catalog.types.custom import define_custom
from catalog.types.defining import TypeDraft, define_type, extend_table_model
from catalog.vocabulary import EdgeKind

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
        view, (above, _, name) = full_view(), given["at"].rpartition("/")
        add_entity(
            view,
            resolve(view, above),
            name,
            given["type"],
            as_lists(given.get("properties", {})),
            editor,
        )
    view = full_view()
    for given in plan["edges"]:
        add_edge(
            view,
            Link(
                resolve(view, given["start"]), resolve(view, given["end"]), EdgeKind[given["kind"]]
            ),
            editor,
        )
    for path, properties in plan["edits"].items():
        edit_properties(view, resolve(view, path), as_lists(properties), ANY_VERSION, editor)


def _tag(plan: Plan, editor: Editor) -> None:
    view, tags = full_view(), TagTree.load()
    for given in plan["tags"]:
        tag = tags.find(given["name"]) or define_tag(
            TagDraft(given["name"], given.get("colour", "red"), given.get("about", "")), editor
        )
        terms = Terms(attributes=given.get("attributes", {}) if tags.attributes_of(tag) else {})
        assign(view, [resolve(view, path) for path in given["on"]], tag, terms, editor)
        for path, reason in given.get("blocks", {}).items():
            block(view, Stop(resolve(view, path), tag=tag.pk), reason, editor)


def _grant(plan: Plan, editor: Editor) -> None:
    view = full_view()
    for name, providers in plan["storage_units"].items():
        storage.save_unit(
            StorageUnit(name=name),
            describe(view, [provider_named(view, p) for p in providers]),
            editor,
        )
    for name, places in plan["groups"].items():
        group = accounts.save_group(Group(), name, [], by=editor.name)
        for place in places:
            grants.grant(group, grants.place_named(view, place), by=editor.name)
