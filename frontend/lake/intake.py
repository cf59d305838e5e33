"""How a lake dataset is loaded: its columns' rules, its deployment, its query and its relations."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from catalog.errors import HeadwaterError
from catalog.lake.settings import Column
from catalog.read.lake import dataset_in, require_lake_dataset
from catalog.read.reader import CatalogReader
from catalog.vocabulary import RELATION_KINDS
from frontend.entities.header import entity_header
from frontend.entities.source_code import highlighted
from frontend.forms import NameField, StyledForm
from frontend.pages import editor_of
from frontend.requests import view_of
from lineage.lake.deployment import deployment_of, mark_deployed
from lineage.lake.drops import DatasetAssets
from lineage.lake.literals import script
from lineage.lake.relations import Relation, add_relation, relations_of
from lineage.lake.transfer import transfer_query


class RelationForm(StyledForm):
    parent = NameField()
    child = NameField()
    kind = forms.ChoiceField(
        choices=[(kind, kind) for kind in RELATION_KINDS],
        initial="Relation",
        help_text="Child, Delta and ViewOf are also lineage, from the parent to the child.",
    )
    attribute = forms.CharField(required=False, help_text="A column, such as the foreign key.")
    description = forms.CharField(required=False)


def loading(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    require_lake_dataset(reader := view_of(request), entity_id)
    context = entity_header(reader, entity_id, "loading") | {
        "relations": relations_of(reader, entity_id)
    }
    try:
        context |= _settings(reader, entity_id)
        context |= _queries(reader, entity_id, request.GET.get("file", ""))
    except HeadwaterError as error:
        context["fault"] = str(error)
    return render(request, "frontend/lake/loading.html", context)


def _settings(reader: CatalogReader, entity_id: int) -> dict[str, Any]:
    dataset = dataset_in(reader, entity_id)
    ids = {child.name: child.id for child in reader.describe(reader.children(entity_id))}
    return {
        "dataset": dataset,
        "columns": [(c, ids[c.name], _rules_of(c)) for c in dataset.columns],
    }


def _queries(reader: CatalogReader, entity_id: int, file: str) -> dict[str, Any]:
    latest = DatasetAssets(reader, entity_id).assets().filter(is_encrypted=False).first()
    file = file or ((latest.source_path or latest.name) if latest else "/path/to/file")
    deployment = deployment_of(reader, entity_id)
    queries = {
        "Transfer query": transfer_query(reader, entity_id, file),
        "Deployment": deployment.statements,
        "The client's table": [deployment.client_table],
    }
    texts = {title: script(statements) for title, statements in queries.items()}
    shown = [(title, text, highlighted("sql", text)) for title, text in texts.items()]
    return {"file": file, "deployment": deployment, "queries": shown}


def _rules_of(column: Column) -> list[str]:
    given = column.settings
    rules = {
        "key": given.is_primary_key,
        "partition": given.is_partition_column,
        "encrypted": given.is_encrypted,
        "not null": not given.is_nullable,
        f"at most {given.max_len}": given.max_len > 0,
        "trimmed": given.need_trim,
        "unquoted": given.remove_quotes,
        f"“{given.replaced_text}” becomes “{given.replacement_text}”": given.replaced_text,
        "empty is null": given.treat_empty_as_null,
    }
    for rule in given.formats:
        taken = rule.source_value if rule.source_value is not None else rule.reg_exp or "else"
        rules[f"{taken} → {rule.expression or rule.lookup_expression}"] = True
    rules |= dict.fromkeys(filter(None, [given.special_format, given.validation_text]), True)
    return [rule for rule, holds in rules.items() if holds]


@require_POST
def deployed(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    mark_deployed(view_of(request), entity_id, editor_of(request))
    return redirect("entity-loading", entity_id)


def relate(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    reader, form, ends = view_of(request), RelationForm.of(request), {}
    for field in ("parent", "child") if form.is_valid() else ():
        with form.showing_refusals(field):
            ends[field] = reader.describe_one(reader.resolve(form.cleaned_data[field]))
    if form.is_valid():
        with form.showing_refusals():
            given: dict[str, Any] = form.cleaned_data | ends
            add_relation(reader, Relation(**given), editor_of(request))
            messages.success(request, "The two are related.")
            return redirect("entity-edges", ends["child"].id)
    return form.page(request, "Relate two datasets", button="Relate them")
