"""The routes for labels and business metadata, both of which Headwater stores as properties."""

import re

from catalog.batch.properties import Properties
from catalog.errors import HeadwaterError, quoted
from catalog.types.attributes import as_text
from headwater.integrations.atlas.calls import Call
from headwater.integrations.atlas.errors import AtlasError
from headwater.integrations.atlas.identifiers import guid_in_route, node_with_guid
from lineage.external_apis.writer import Writer
from lineage.formats.atlas.documents import Json
from lineage.formats.atlas.items import LABELS
from lineage.formats.resolver import EntityNode

_LABEL = re.compile(r"[A-Za-z0-9_-]{1,50}")


def check_labels(labels: list[str]) -> list[str]:
    if bad := [label for label in labels if not _LABEL.fullmatch(label)]:
        raise HeadwaterError(f"The label {quoted(bad[0])} is not up to 50 letters, digits, _ or -.")
    return labels


def change_labels(call: Call, guid: str = "", type_name: str = "") -> None:
    """POST replaces the labels, PUT adds to them and DELETE takes some away."""
    given = set(check_labels(call.body(list[str])))
    guid = guid_in_route(call, guid, type_name)
    with call.writer("Changed labels") as writer:
        node = node_with_guid(writer, guid)
        old = set(writer.properties(node).get(LABELS, []))
        by_method = {"POST": given, "PUT": old | given, "DELETE": old - given}
        _update(writer, node, {LABELS: sorted(by_method[call.request.method or ""])})


def change_business_metadata(call: Call, guid: str, group: str = "") -> None:
    """POST sets values. DELETE removes those named, or all of a group that is given empty."""
    groups = _given_groups(call, group)
    given = {
        f"{name}.{key}": None if value is None else as_text(value)
        for name, attributes in groups.items()
        for key, value in attributes.items()
    }
    with call.writer("Changed business metadata") as writer:
        node = node_with_guid(writer, guid)
        held = list(filter(call.is_business_attribute, writer.properties(node)))
        if call.request.method == "DELETE":
            of_whole_groups = [name for name in held if groups.get(name.partition(".")[0]) == {}]
            values = dict.fromkeys([*given, *of_whole_groups])
        elif call.flag("isOverwrite"):
            values = dict.fromkeys(name for name in held if name.startswith(group)) | given
        else:
            values = given
        _update(writer, node, call.validator.custom(node.type, node.role, values))


def _given_groups(call: Call, group: str) -> dict[str, Json]:
    """The values in the body, by group. Where the route names the group, the body need not."""
    if group:
        body = call.body(Json)
        groups = body if set(body) == {group} else {group: body}
    else:
        groups = call.body(dict[str, Json])
    if unknown := [name for name in groups if call.types.category(name) != "BUSINESS_METADATA"]:
        raise AtlasError("400-00-0A1", f"There is no business metadata {quoted(unknown[0])}.")
    return groups


def _update(writer: Writer, node: EntityNode, changes: Properties) -> None:
    """Change properties, and refuse to remove one that another source would still give."""
    writer.update(node, changes)
    after = writer.properties(node)
    for name, values in changes.items():
        if not values and name in after:
            raise HeadwaterError(
                f"{quoted(name)} comes from another source. It can be changed, but not removed."
            )
