"""Everything about one entity."""

from dataclasses import dataclass
from typing import Any

from catalog.access.gate import View
from catalog.access.storage import security_path, units_by_provider
from catalog.arrays import ints
from catalog.entities.browsing import ordered_children
from catalog.entities.describe import EntityInfo, describe, describe_one
from catalog.entities.facts import Facts
from catalog.entities.properties import facts_of, facts_with_code
from lineage.impact.answer import Question, impact_of
from lineage.tags.tagging import tagging_of


@dataclass(frozen=True)
class Details:
    entity: EntityInfo
    facts: Facts


def details_of(view: View, entity: int) -> Details:
    info = describe_one(view, entity)
    read = facts_with_code if sees_all_it_joins(view, entity) else facts_of
    return Details(info, read(view, ints([entity]))[entity])


def details_as_json(view: View, entity: int) -> dict[str, Any]:
    details = details_of(view, entity)
    marks = tagging_of(view).marks(ints([entity]))[entity]
    children = describe(view, ordered_children(view, entity))
    return details.entity.as_json() | {
        "properties": details.facts.as_json(),
        "tags": [mark.tag.name for mark in marks if mark.holding in ("own", "inherited")],
        "security_path": security_path(details.entity, units_by_provider()),
        "children": [child.as_json() for child in children],
    }


def sees_all_it_joins(view: View, entity: int) -> bool:
    """A script's text, like an expression, names what it reads and writes."""
    if not view.restricted:
        return True
    unit = int(view.state.unit[entity])
    return bool(view.visible[unit]) and not any(
        impact_of(view, Question((unit,), upstream, depth=1)).hidden for upstream in (False, True)
    )
