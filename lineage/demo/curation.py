"""Applies curation.toml. What the home already has under one of its names is left as it is."""

from contextlib import suppress

from django.contrib.auth.models import Group

from catalog.access import accounts
from catalog.errors import HeadwaterError
from catalog.models import AttributeDefinition, StorageUnit
from catalog.read import grants
from catalog.read.reader import CatalogReader
from catalog.read.tags import TagTree
from catalog.vocabulary import EdgeKind
from catalog.write.custom_attributes import define_custom_attribute
from catalog.write.edges import EdgeRef, add_edge
from catalog.write.editor import Editor
from catalog.write.entities import add_entity
from catalog.write.grants import add_grant
from catalog.write.properties import ANY_VERSION, edit_properties
from catalog.write.storage_units import save_storage_unit
from catalog.write.tag_definitions import TagDraft, define_tag
from catalog.write.tags import AssignmentOptions, BlockTarget, assign, block
from catalog.write.types import TypeDraft, define_type, extend_table_model
from lineage.demo.estate import Section


def curate(curation: Section, editor: Editor) -> None:
    """Do what the retailer's stewards would have done by hand."""
    for step in (_define_types, _make_edits, _assign_tags, _set_up_access):
        with suppress(HeadwaterError):  # it clashes with the home's own, which comes first
            step(curation, editor)


def _define_types(curation: Section, editor: Editor) -> None:
    for given in curation["types"]:
        attributes = [AttributeDefinition(**fields) for fields in given.get("attributes", ())]
        draft = TypeDraft(given["name"], attributes=attributes, description=given["description"])
        if "extends_table_model" in given:
            extend_table_model(draft, editor)
        else:
            define_type(draft, editor)
    for given in curation["attributes"]:
        fields = dict(given)
        types = fields.pop("types")
        define_custom_attribute(AttributeDefinition(**fields), types, editor)


def _make_edits(curation: Section, editor: Editor) -> None:
    reader = CatalogReader.unrestricted()
    for given in curation["entities"]:
        parent_path, _, name = given["at"].rpartition("/")
        properties = _as_lists(given.get("properties", {}))
        add_entity(reader, reader.resolve(parent_path), name, given["type"], properties, editor)
        reader = reader.latest()
    for given in curation["edges"]:
        start = reader.resolve(given["start"])
        end = reader.resolve(given["end"])
        add_edge(reader, EdgeRef(start, end, EdgeKind[given["kind"]]), editor)
    for path, edits in curation["edits"].items():
        edit_properties(reader, reader.resolve(path), _as_lists(edits), ANY_VERSION, editor)


def _as_lists(properties: dict[str, str]) -> dict[str, list[str]]:
    return {name: [value] for name, value in properties.items()}


def _assign_tags(curation: Section, editor: Editor) -> None:
    reader = CatalogReader.unrestricted()
    tags = TagTree.load()
    for given in curation["tags"]:
        tag = tags.find(given["name"])
        if tag is None:
            draft = TagDraft(given["name"], given.get("colour", "red"), given.get("about", ""))
            tag = define_tag(draft, editor)
        attributes = given.get("attributes", {}) if tags.attributes_of(tag) else {}
        entities = [reader.resolve(path) for path in given["on"]]
        assign(reader, entities, tag, AssignmentOptions(attributes=attributes), editor)
        for path, reason in given.get("blocks", {}).items():
            block(reader, BlockTarget(reader.resolve(path), tag=tag.pk), reason, editor)


def _set_up_access(curation: Section, editor: Editor) -> None:
    reader = CatalogReader.unrestricted()
    for name, provider_names in curation["storage_units"].items():
        providers = reader.describe([reader.provider_named(each) for each in provider_names])
        save_storage_unit(StorageUnit(name=name), providers, editor)
    for name, targets in curation["groups"].items():
        group = accounts.save_group(Group(), name, [], by=editor.name)
        for target in targets:
            add_grant(group, grants.grant_target_named(reader, target), by=editor.name)
