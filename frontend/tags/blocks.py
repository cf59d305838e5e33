"""Sets and lifts blocks. The form shows what a block would free."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from catalog.read.reader import CatalogReader
from catalog.read.tags import TagTree
from catalog.write import tags
from frontend.pages import editor_of
from frontend.requests import back, checked, number, page_or_fragment
from lineage.tags.blocks import origins_to_block
from lineage.tags.entity_tags import entity_tags_of
from lineage.tags.preview import would_free


class BlockForm(forms.Form):
    entity = forms.IntegerField()
    start = number(least=0)
    tag = number(least=0)
    origin = number(least=0)
    reason = forms.CharField(required=False, max_length=2_000)


def block(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    given = checked(BlockForm, request.POST if request.method == "POST" else request.GET)
    entity_tags = entity_tags_of(reader)
    target = _target_in(given, entity_tags.tags)
    tags.check_block_target(reader, target)

    if request.method == "POST" and given["reason"]:
        revision = tags.block(reader, target, given["reason"], editor_of(request))
        done = f"Blocked, in revision {revision}."
        messages.success(request, done if revision else "It already was so.")
        if target.tag:
            return redirect("tag", target.tag)
        return redirect("entity-tags", target.entity)

    entity, start = reader.describe([target.entity, target.start])
    context = {
        "block_target": target,
        "reason": given["reason"],
        "entity": entity,
        "start": start if target.start else None,
        "tags": list(entity_tags.tags.in_order()),
        "origins": origins_to_block(entity_tags, target),
        "freed": would_free(entity_tags, target),
    }
    return page_or_fragment(
        request, "frontend/tags/block.html", "frontend/tags/block_effect.html", context
    )


@require_POST
def unblock(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    target = _target_in(checked(BlockForm, request.POST), TagTree.load())
    revision = tags.unblock(reader, target, editor_of(request))
    messages.success(request, f"Lifted the block, in revision {revision}.")
    return back(request, "tags")


def _target_in(given: dict[str, Any], tree: TagTree) -> tags.BlockTarget:
    return tags.BlockTarget(
        entity=given["entity"],
        start=given["start"] or 0,
        tag=tree.get(given["tag"]).pk if given["tag"] else 0,
        origin=given["origin"] or 0,
    )
