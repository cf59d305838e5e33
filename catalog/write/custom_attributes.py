"""Custom attributes: defined once, for chosen types."""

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
    return (
        AttributeDefinition.objects.filter(is_custom=True)
        .prefetch_related("types")
        .order_by("name")
    )


def define_custom(
    definition: AttributeDefinition, type_names: Sequence[str], editor: Editor
) -> AttributeDefinition:
    """One that has an id replaces the stored one."""
    definition.is_custom, is_new = True, definition.pk is None
    check_definitions([definition])
    with write_lock(wait=editor.wait):
        tree, names = TypeTree(), dict(custom_attributes().values_list("pk", "name"))
        types = [tree.named(name).pk for name in type_names]
        rivals = [
            d.name
            for t in tree.descendants(types)
            for d in tree.attributes_of(t)
            if not d.is_custom
        ]
        rivals += [*RESERVED, *(name for pk, name in names.items() if pk != definition.pk)]
        for is_wrong, message in (
            (
                definition.kind not in CUSTOM_KINDS,
                f"must be one of the kinds {', '.join(CUSTOM_KINDS)}",
            ),
            (not types, "needs at least one type"),
            (definition.name.casefold() in map(str.casefold, rivals), "has a name that is taken"),
            (
                not is_new and names[definition.pk] != definition.name,
                "cannot be another's new name. Give that a label",
            ),
        ):
            if is_wrong:
                raise HeadwaterError(f"The custom attribute {quoted(definition.name)} {message}.")
        with keeping_entities_valid(types):
            definition.save()
            definition.types.set(types)
    audit(editor.name, f"{'Defined' if is_new else 'Changed'} the custom attribute {definition}")
    return definition


def delete_custom(definition: AttributeDefinition, editor: Editor) -> None:
    """Its values stay, as plain properties."""
    with write_lock(wait=editor.wait):
        definition.delete()
    audit(editor.name, f"Deleted the custom attribute {definition}")
