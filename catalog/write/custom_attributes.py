"""Makes, changes and deletes custom attributes, each of which is defined once for chosen types."""

from collections.abc import Sequence

from django.db.models import QuerySet

from catalog.access.audit import audit
from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, quoted
from catalog.models import AttributeDefinition
from catalog.types.attributes import Kind, check_definitions
from catalog.types.tree import TypeTree
from catalog.types.values import RESERVED
from catalog.write.editor import Editor
from catalog.write.types import keeping_entities_valid

CUSTOM_KINDS = (Kind.ENUM, Kind.TEXT, Kind.LINK)


def custom_attributes() -> QuerySet[AttributeDefinition]:
    definitions = AttributeDefinition.objects.filter(is_custom=True)
    return definitions.prefetch_related("types").order_by("name")


def define_custom_attribute(
    definition: AttributeDefinition, type_names: Sequence[str], editor: Editor
) -> AttributeDefinition:
    """Save a custom attribute for these types. If it has an id, it replaces the stored one."""
    is_new = definition.pk is None
    definition.is_custom = True
    check_definitions([definition])
    with write_lock(wait=editor.wait):
        tree = TypeTree()
        types = [tree.named(name).pk for name in type_names]
        if fault := _fault_in(definition, types, tree):
            raise HeadwaterError(f"The custom attribute {quoted(definition.name)} {fault}.")
        with keeping_entities_valid(types):
            definition.save()
            definition.types.set(types)
    audit(editor.name, f"{'Defined' if is_new else 'Changed'} the custom attribute {definition}")
    return definition


def _fault_in(definition: AttributeDefinition, types: list[int], tree: TypeTree) -> str | None:
    if definition.kind not in CUSTOM_KINDS:
        return f"must be one of the kinds {', '.join(CUSTOM_KINDS)}"
    if not types:
        return "needs at least one type"
    custom_names = dict(custom_attributes().values_list("pk", "name"))
    stored_name = custom_names.pop(definition.pk, definition.name)
    names_in_types = [
        other.name
        for type_id in tree.descendants(types)
        for other in tree.attributes_of(type_id)
        if not other.is_custom
    ]
    taken = {name.casefold() for name in (*RESERVED, *names_in_types, *custom_names.values())}
    if definition.name.casefold() in taken:
        return "has a name that is taken"
    if definition.name != stored_name:
        return "cannot be another's new name. Give that a label"
    return None


def remove_custom_attribute(definition: AttributeDefinition, editor: Editor) -> None:
    """Delete a custom attribute. Its values stay, as plain properties."""
    with write_lock(wait=editor.wait):
        definition.delete()
    audit(editor.name, f"Deleted the custom attribute {definition}")
