"""What the overview of a script or routine shows beyond that of any entity."""

from typing import Any

from catalog.entity import EntityInfo
from catalog.properties import PropertySet
from catalog.read.reader import CatalogReader
from catalog.vocabulary import PARAMETER_TYPE, RESULT_TYPE, ROUTINE_TYPES, SIGNATURE
from frontend.entities.source_code import highlighted
from lineage.entities.children import child_rows
from lineage.entities.code import code_texts
from lineage.entities.processes import links_of

_NEIGHBOURS_SHOWN = 25
_LINES_SHOWN = 40
_MOST_CHILDREN = 500
_PARTS = (PARAMETER_TYPE, RESULT_TYPE, "Statement")


def process_context(
    reader: CatalogReader, entity: EntityInfo, properties: PropertySet
) -> dict[str, Any]:
    links = links_of(reader, entity.id)
    if links is None:
        return {}
    context: dict[str, Any] = {
        "neighbour_lists": [
            {
                "title": title,
                "rows": found.rows[:_NEIGHBOURS_SHOWN],
                "total": found.total,
                "more": max(0, found.total - _NEIGHBOURS_SHOWN),
                "hidden": found.hidden,
            }
            for title, found in links.by_title.items()
        ]
    }
    if entity.type in ROUTINE_TYPES:
        context |= _routine_context(reader, entity, properties)
    return context


def _routine_context(
    reader: CatalogReader, entity: EntityInfo, properties: PropertySet
) -> dict[str, Any]:
    context: dict[str, Any] = {"signatures": properties.values.get(SIGNATURE, [])}
    children = child_rows(reader, entity.id)[: _MOST_CHILDREN + 1]
    # Another scanner's routine may have parts of any kind, which are listed as any children are.
    if len(children) <= _MOST_CHILDREN and all(row.entity.type in _PARTS for row in children):
        context["interface"] = [
            (title, [row for row in children if row.entity.type == type_name])
            for title, type_name in (("Parameters", PARAMETER_TYPE), ("Results", RESULT_TYPE))
        ]
    if texts := code_texts(reader, [entity.id])[entity.id]:
        start = "\n".join(texts[0].lines[:_LINES_SHOWN])
        context["code_start"] = highlighted("sql", start, texts[0].first_line)
        context["code_file"] = texts[0].file
        context["line_count"] = sum(len(text.lines) for text in texts)
        context["has_more_code"] = len(texts) > 1 or len(texts[0].lines) > _LINES_SHOWN
    return context
