"""Labels and business metadata, which are properties."""

import re
from typing import Any

from catalog.errors import HeadwaterError, quoted
from catalog.types.attributes import as_text
from headwater.integrations.atlas.calls import AtlasError, Call
from headwater.integrations.atlas.identifiers import entity_with, guid_in_route, no_such_guid
from lineage.formats.atlas.documents import Json
from lineage.formats.atlas.items import LABELS
from lineage.formats.resolver import EntityNode
from lineage.programs.writer import Writer

_LABEL = re.compile(r"[A-Za-z0-9_-]{1,50}")


def check_labels(labels: list[str]) -> list[str]:
    if bad := [label for label in labels if not _LABEL.fullmatch(label)]:
        raise HeadwaterError(f"The label {quoted(bad[0])} is not up to 50 letters, digits, _ or -.")
    return labels


def _place(writer: Writer, guid: str) -> EntityNode:
    place = writer.resolver.living(entity_with(guid))
    if not (place and writer.may_see(place)):
        raise no_such_guid(guid)
    return place


def _change(writer: Writer, place: EntityNode, changes: dict[str, list[str]]) -> None:
    writer.update(place, changes)
    if stuck := [
        name for name, values in changes.items() if not values and name in writer.properties(place)
    ]:
        raise HeadwaterError(
            f"{quoted(stuck[0])} comes from another source. It can be changed, but not removed."
        )


def change_labels(call: Call, guid: str = "", type_name: str = "") -> None:
    given, guid = set(check_labels(call.body(list[str]))), guid_in_route(call, guid, type_name)
    with call.writing("Changed labels") as writer:
        old = set(writer.properties(place := _place(writer, guid)).get(LABELS, []))
        new = {"PUT": old | given, "POST": given, "DELETE": old - given}[call.request.method or ""]
        _change(writer, place, {LABELS: sorted(new)})


def change_business_metadata(call: Call, guid: str, group: str = "") -> None:
    body: Any = call.body(Json) if group else call.body(dict[str, Json])
    given = {group: body} if group and set(body) != {group} else body
    values = {
        f"{name}.{key}": value
        for name, attributes in given.items()
        for key, value in attributes.items()
    }
    if unknown := [name for name in given if call.types.category(name) != "BUSINESS_METADATA"]:
        raise AtlasError("400-00-0A1", f"There is no business metadata {quoted(unknown[0])}.")
    with call.writing("Changed business metadata") as writer:
        place = _place(writer, guid)
        held = [
            name
            for name in writer.properties(place)
            if call.types.category(name.partition(".")[0]) == "BUSINESS_METADATA"
        ]
        if call.request.method == "DELETE":
            values = dict.fromkeys(
                [*values, *(name for name in held if given.get(name.partition(".")[0]) == {})]
            )
        elif call.flag("isOverwrite"):
            values = dict.fromkeys(name for name in held if name.startswith(group)) | values
        texts = {name: None if value is None else as_text(value) for name, value in values.items()}
        _change(writer, place, call.attributes.custom(place.type, place.role, texts))
