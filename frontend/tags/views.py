"""Reading tags: the list, a tag's page, and the tags of one entity."""

from typing import Any

import numpy as np
from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from catalog.arrays import Ints, ints
from catalog.errors import NotFoundError
from catalog.models import Assignment
from catalog.models.history import valid_at
from catalog.read.reader import CatalogReader
from catalog.read.search.facets import FACETS
from catalog.vocabulary import Effect, Role
from frontend.entities.header import entity_header
from frontend.requests import Pager, checked, view_of, with_parameters
from frontend.tags.diagram import draw_spread
from lineage.spreadsheets import XLSX, csv_text, workbook
from lineage.tags.entity_tags import EntityTags, HeldTag, entity_tags_of
from lineage.tags.offers import edges_to_offer, look_of
from lineage.tags.origins import origins_of, why
from lineage.tags.picture import stages_of
from lineage.tags.propagation import Holding
from lineage.tags.tagged import Tagged, audit_sheets, blocks_of, describe_blocks, tagged

_ROWS_PER_PAGE = 50
_OFFERS_SHOWN = 10
_ORIGINS_PER_PAGE = 10


class PageForm(forms.Form):
    list = forms.ChoiceField(
        choices=[(w, w) for w in ("own", "inherited", "may_hold")], required=False
    )
    provider = forms.CharField(required=False, strip=False)


def index(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    tagging = entity_tags_of(view_of(request))
    rows = []
    for tag, depth in tagging.tags.in_order():
        found = tagged(tagging, tag) if tagging.kinds_in_use(tag.pk) else None
        rows.append(
            (
                tag,
                depth,
                len(found.own) if found else 0,
                len(_data(found, found.inherited)) if found else 0,
            )
        )
    return render(request, "frontend/tags/index.html", {"rows": rows})


def _data(found: Tagged, entities: Ints) -> Ints:
    """Without the parts of scripts, which a tag only passes through."""
    return ints(entities[found.tagging.reader.state.role[entities] != Role.PROCESS])


def _tagged_in(request: HttpRequest, tag_id: int) -> Tagged:
    tagging = entity_tags_of(view_of(request))
    return tagged(tagging, tagging.tags.get(tag_id))


def page(request: HttpRequest, reader: CatalogReader, tag_id: int) -> HttpResponse:
    found, given = _tagged_in(request, tag_id), checked(PageForm, request.GET)
    tagging, reader = found.tagging, found.tagging.reader
    lists = {
        "own": found.own,
        "inherited": _data(found, found.inherited),
        "may_hold": _data(found, found.may_hold),
    }
    chosen = given["list"] or ("inherited" if len(lists["inherited"]) else "own")
    entities = lists[chosen]
    if given["provider"]:
        entities = entities[FACETS["provider"].keeps(reader, entities, [given["provider"]])]
    pager = Pager.of(request, len(entities), _ROWS_PER_PAGE)
    offers = edges_to_offer(tagging, tag_id)
    blocks, hidden_blocks = blocks_of(tagging, found.tag)
    holders = np.append(lists["own"], lists["inherited"])
    context = {
        "found": found,
        "tag": found.tag,
        "above": [
            tagging.tags.get(above) for above in reversed(tagging.tags.ancestors(tag_id)[1:])
        ],
        "counts": {name: len(listed) for name, listed in lists.items()},
        "datasets": len(np.unique(reader.state.rolls_up_to[holders])),
        "systems": len(FACETS["provider"].counts(reader, holders)),
        "chosen": chosen,
        "rows": found.rows(entities[pager.rows], uncertain=chosen == "may_hold"),
        "pager": pager,
        "facet": {
            "title": "By provider",
            "chosen": bool(given["provider"]),
            "shares": [
                (
                    name,
                    count,
                    with_parameters(
                        request, page=None, provider=None if given["provider"] else name
                    ),
                )
                for name, count in FACETS["provider"].counts(reader, entities)
            ],
        },
        "blocks": blocks,
        "hidden_blocks": hidden_blocks,
        "offers": _offers(tagging, offers[:_OFFERS_SHOWN]),
        "more_offers": max(0, len(offers) - _OFFERS_SHOWN),
        "picture": draw_spread(*stages_of(found)) if len(found.inherited) else None,
    }
    return render(request, "frontend/tags/page.html", context)


def _offers(tagging: EntityTags, edges: Ints) -> list[tuple[Any, str]]:
    described = tagging.reader.describe_edges(edges) if len(edges) else []
    return [(edge, look) for edge in described if (look := look_of(edge.properties))]


def download(
    request: HttpRequest, reader: CatalogReader, tag_id: int, extension: str
) -> HttpResponse:
    if extension not in ("xlsx", "csv"):
        raise NotFoundError("There is no such download.")
    found = _tagged_in(request, tag_id)
    sheets = audit_sheets(found)
    revision = found.tagging.reader.revision
    name = f"{slugify(found.tag.name) or 'tag'}-revision-{revision}.{extension}"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    if extension == "xlsx":
        return HttpResponse(workbook(sheets), content_type=XLSX, headers=headers)
    text = "\ufeff" + "\r\n".join(csv_text(sheets.values()))
    return HttpResponse(text, content_type="text/csv; charset=utf-8", headers=headers)


def of_entity(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    context = entity_header(reader, entity_id, "tags")
    tagging = context["tagging"]
    entity, blocks = ints([entity_id]), tagging.spreads.blocks
    own = Assignment.objects.filter(
        valid_at(reader.revision), entity=entity_id if reader.visible[entity_id] else 0
    )
    here = np.isin(blocks.entity, reader.state.tree.ancestors(entity)) & (blocks.start == 0)
    here |= (blocks.entity == entity_id) | (blocks.start == entity_id)
    context |= {
        "assignments": [
            (a, a.tag_id in tagging.spreads.in_use and entity_id in tagging.spreads.own(a.tag_id))
            for a in own.select_related("tag", "since")
        ],
        "reasons": [
            _reasons(request, tagging, entity_id, mark)
            for mark in context["marks"]
            if mark.holding != "own"
        ],
        "blocks": describe_blocks(tagging, blocks.id[here])[0],
    }
    return render(request, "frontend/tags/entity.html", context)


def _reasons(
    request: HttpRequest, tagging: EntityTags, entity: int, mark: HeldTag
) -> dict[str, Any]:
    reader, tag = tagging.reader, mark.tag
    if mark.holding == "contains":
        holders = np.union1d(
            *(tagging.spreads.holders(tag.pk, h) for h in (Holding.OWN, Holding.INHERITED))
        )
        return {
            "mark": mark,
            "columns": reader.describe(holders[reader.state.rolls_up_to[holders] == entity]),
        }
    uncertain = mark.holding == "may_hold"
    origins = origins_of(tagging, [tag.pk], ints([entity]), uncertain=uncertain)[entity]
    pager = Pager.of(request, len(origins), _ORIGINS_PER_PAGE)
    paths = why(
        tagging, tag, entity, origins[pager.rows], Effect.POSSIBLE if uncertain else Effect.DIRECT
    )
    on_the_way = np.intersect1d(
        edges_to_offer(tagging, tag.pk), [edge for path in paths for edge in path.edges]
    )
    return {
        "mark": mark,
        "paths": paths,
        "pager": pager,
        "offers": _offers(tagging, ints(on_the_way)),
    }
