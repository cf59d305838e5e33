"""Tagging and blocking. Each form shows what it would do before it is sent."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from catalog.arrays import Ints, ints
from catalog.errors import BusyError, HeadwaterError
from catalog.models import Assignment, Tag
from catalog.models.history import OPEN
from catalog.read.reader import CatalogReader
from catalog.types.attributes import as_text
from catalog.vocabulary import Role
from catalog.write import tags
from frontend.pages import editor_of
from frontend.requests import IdsField, back, checked, number, page_or_fragment, view_of
from lineage.search import search
from lineage.tags.entity_tags import EntityTags, entity_tags_of
from lineage.tags.origins import origins_of
from lineage.tags.preview import would_free, would_reach

_NAMED = 12
_ATTRIBUTE = "attribute:"


class TargetsForm(forms.Form):
    entity = IdsField(required=False)
    q = forms.CharField(required=False)
    tag = number()


class TermsForm(forms.Form):
    stays = forms.BooleanField(required=False)
    valid_from = forms.DateField(required=False)
    valid_until = forms.DateField(required=False)


class StopForm(forms.Form):
    entity = forms.IntegerField()
    start = number(least=0)
    tag = number(least=0)
    origin = number(least=0)
    reason = forms.CharField(required=False, max_length=2_000)


def _sent(request: HttpRequest) -> QueryDict:
    return request.POST if request.method == "POST" else request.GET


def _targets(tagging: EntityTags, given: dict[str, Any]) -> Ints:
    """Chosen entities, or else all of a search's results but the insides of scripts."""
    reader = tagging.reader
    if given["entity"] or not given["q"]:
        entities = reader.require_curatable(given["entity"])
    else:
        entities = search(tagging, given["q"]).matches.entity
        entities = entities[
            (reader.state.role[entities] != Role.PROCESS)
            | (reader.state.rolls_up_to[entities] == entities)
        ]
    if not len(entities):
        raise HeadwaterError("Tick at least one entity to tag.")
    return entities


def _current_values(tag: Tag, entities: Ints) -> dict[str, Any]:
    """So that opening the form on an existing assignment does not wipe what it has."""
    stored = (
        Assignment.objects.filter(OPEN, tag=tag, entity=entities[0]).first()
        if len(entities) == 1
        else None
    )
    if stored is None:
        return {}
    values = {
        "stays": not stored.propagates,
        "valid_from": stored.valid_from,
        "valid_until": stored.valid_until,
    }
    return values | {_ATTRIBUTE + name: value for name, value in stored.attributes.items()}


def assign(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    sent, tagging = _sent(request), entity_tags_of(view_of(request))
    given, reader = checked(TargetsForm, sent), tagging.reader
    entities = _targets(tagging, given)
    default = tagging.tags.find("PII") or next(iter(tagging.tags.by_id.values()), None)
    tag = tagging.tags.get(given["tag"]) if given["tag"] else default
    if tag is None:
        return redirect("tag-new")
    definitions, error = tagging.tags.attributes_of(tag), None
    is_same_tag = sent.get("shown") == str(tag.pk)
    values = sent.dict() if is_same_tag else _current_values(tag, entities) or sent.dict()
    if request.method == "POST":
        try:
            period = checked(TermsForm, sent)
            attributes = {d.name: sent.get(_ATTRIBUTE + d.name) for d in definitions}
            terms = tags.AssignmentOptions(
                propagates=not period.pop("stays"), attributes=attributes, **period
            )
            revision = tags.assign(reader, entities.tolist(), tag, terms, editor_of(request))
        except BusyError:
            raise
        except HeadwaterError as refusal:
            error = refusal
        else:
            messages.success(
                request,
                f"Tagged as {tag}, in revision {revision}." if revision else "It already was so.",
            )
            return redirect("tag", tag.pk)
    context = {
        "given": given,
        "tag": tag,
        "tags": list(tagging.tags.in_order()),
        "count": len(entities),
        "named": reader.describe(entities[:_NAMED]),
        "values": values,
        "attributes": [
            (d, _ATTRIBUTE + d.name, as_text(values.get(_ATTRIBUTE + d.name, "")))
            for d in definitions
        ],
        "reach": would_reach(tagging, tag.pk, ints() if values.get("stays") else entities),
        "error": error,
    }
    return page_or_fragment(
        request, "frontend/tags/assign.html", "frontend/tags/assign_form.html", context
    )


@require_POST
def unassign(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    given, tagging = checked(TargetsForm, request.POST), entity_tags_of(view_of(request))
    tag = tagging.tags.get(given["tag"])
    revision = tags.unassign(
        tagging.reader, _targets(tagging, given).tolist(), tag, editor_of(request)
    )
    messages.success(request, f"Took {tag} off, in revision {revision}.")
    return back(request, "tags")


def _stop_in(request: HttpRequest, tagging: EntityTags) -> tuple[tags.BlockTarget, str]:
    given = checked(StopForm, _sent(request))
    reason = given.pop("reason")
    if given["tag"]:
        tagging.tags.get(given["tag"])
    return tags.BlockTarget(**{name: value or 0 for name, value in given.items()}), reason


def block(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    tagging = entity_tags_of(view_of(request))
    (stop, reason), reader = _stop_in(request, tagging), tagging.reader
    tags.check_block_target(reader, stop)
    if request.method == "POST" and reason:
        revision = tags.block(reader, stop, reason, editor_of(request))
        messages.success(
            request, f"Blocked, in revision {revision}." if revision else "It already was so."
        )
        return redirect("tag", stop.tag) if stop.tag else redirect("entity-tags", stop.entity)
    entity, start = reader.describe([stop.entity, stop.start])
    kinds = tagging.kinds_in_use(stop.tag) if stop.tag else tagging.spreads.in_use
    inside = reader.descendants(ints([stop.entity]))
    origins = {origin for found in origins_of(tagging, kinds, inside).values() for origin in found}
    context = {
        "stop": stop,
        "reason": reason,
        "entity": entity,
        "start": start if stop.start else None,
        "tags": list(tagging.tags.in_order()),
        "origins": reader.describe(sorted(o for o in origins | {stop.origin} if reader.visible[o])),
        "freed": would_free(tagging, stop),
    }
    return page_or_fragment(
        request, "frontend/tags/block.html", "frontend/tags/block_effect.html", context
    )


@require_POST
def unblock(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    tagging = entity_tags_of(view_of(request))
    revision = tags.unblock(tagging.reader, _stop_in(request, tagging)[0], editor_of(request))
    messages.success(request, f"Lifted the block, in revision {revision}.")
    return back(request, "tags")
