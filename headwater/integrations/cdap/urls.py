"""CDAP's routes for reading field lineage."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.entity import EntityInfo
from catalog.errors import HeadwaterError
from headwater.api.authentication import view_of
from lineage.formats.runs.names import node_of
from lineage.formats.runs.observations import DatasetRef
from lineage.formats.runs.operations import Operation
from lineage.programs.row_resolver import resolver_for
from lineage.runs.accesses import accesses_around
from lineage.runs.fields import FieldHistory, FieldSummary
from lineage.runs.periods import Period

Json = dict[str, Any]
_SIDES = {"incoming": ["incoming"], "outgoing": ["outgoing"], "both": ["incoming", "outgoing"]}
_COLLAPSIBLE = {"access", "run", "component"}


def _route(answer: Callable[..., object]) -> Any:
    @extend_schema(exclude=True)
    @api_view(["GET"])
    def view(request: Request, /, namespace: str, dataset: str, **more: str) -> Response:
        period = Period.of(*(request.query_params.get(bound, "") for bound in ("start", "end")))
        return Response(answer(request, DatasetRef(namespace, dataset), period, **more))

    return view


def _sides(request: Request, default: str = "") -> list[str]:
    if not (sides := _SIDES.get(request.query_params.get("direction", default).lower())):
        raise HeadwaterError("The direction must be incoming, outgoing or both.")
    return sides


def _id_of(dataset: DatasetRef | None) -> Json | None:
    return {"namespace": dataset.namespace, "dataset": dataset.name} if dataset else None


def _far_ends(summary: FieldSummary, side: str) -> Iterable[tuple[DatasetRef | None, str | None]]:
    """A dropped field goes to no dataset and no field."""
    spots = sorted(summary.sources if side == "incoming" else summary.destinations)
    yield from ((spot.whole, spot.field) for spot in spots)
    yield from [(None, None)] * (summary.is_dropped and side == "outgoing")


def fields(request: Request, dataset: DatasetRef, period: Period) -> object:
    history = FieldHistory.named(view_of(request), dataset, period)
    prefix = request.query_params.get("prefix", "").casefold()
    names = [name for name in history.all_names() if name.casefold().startswith(prefix)]
    if request.query_params.get("includeCurrent", "").lower() == "true":
        return [{"name": name, "lineage": name in history.fields} for name in names]
    return [name for name in names if name in history.fields]


def one_field(request: Request, dataset: DatasetRef, period: Period, field: str) -> Json:
    summary = FieldHistory.named(view_of(request), dataset, period).fields.get(
        field, FieldSummary()
    )
    answer = {}
    for side in _sides(request):
        names = defaultdict(list)
        for other, name in _far_ends(summary, side):
            names[other].append(name)
        answer[side] = [{"dataset": _id_of(other), "fields": own} for other, own in names.items()]
    return answer


def operations(request: Request, dataset: DatasetRef, period: Period, field: str) -> Json:
    lists = FieldHistory.named(view_of(request), dataset, period).lists
    return {
        side: [
            {
                "programs": [
                    {"program": job.name, "lastExecutedTimeInSeconds": int(last.timestamp())}
                    for job, last in recorded.programs
                ],
                "operations": list(map(_operation, steps)),
            }
            for recorded in lists
            if (steps := recorded.steps(field, incoming=side == "incoming"))
        ]
        for side in _sides(request, "both")
    }


def _operation(operation: Operation) -> Json:
    source, destination = operation.source, operation.destination
    inputs = [taken.model_dump() for taken in operation.inputs]
    return {
        "name": operation.name,
        "description": operation.description,
        "inputs": {"endPoint": source.model_dump(exclude_defaults=True)}
        if source
        else {"fields": inputs},
        "outputs": {"endPoint": destination.model_dump(exclude_defaults=True)}
        if destination
        else {"fields": operation.outputs},
    }


def all_fields(request: Request, dataset: DatasetRef, period: Period) -> Json:
    history, sides = FieldHistory.named(view_of(request), dataset, period), _sides(request)
    answer: Json = {
        "direction": request.query_params["direction"].upper(),
        "start-ts": period.start * 1000,
        "end-ts": period.end * 1000,
        "entityId": _id_of(dataset),
        "fields": history.all_names(),
    }
    for side in _SIDES["both"]:
        relations = defaultdict(list)
        for name, summary in history.fields.items() if side in sides else ():
            for other, far in _far_ends(summary, side):
                pair = (far, name) if side == "incoming" else (name, far)
                relations[other].append({"source": pair[0], "destination": pair[1]})
        answer[side] = [
            {"entityId": _id_of(other), "relations": own} for other, own in relations.items()
        ]
    return answer


def of_dataset(request: Request, dataset: DatasetRef, period: Period) -> Json:
    query, view = request.query_params, view_of(request)
    levels, collapsed = (
        query.get("levels", "10"),
        {kind.lower() for kind in query.getlist("collapse")},
    )
    if not (levels.isdecimal() and len(levels) < 10 and int(levels)):
        raise HeadwaterError("The levels must be a number, and at least 1.")
    if collapsed - _COLLAPSIBLE or query.get("rollup", "workflow").lower() != "workflow":
        raise HeadwaterError("You may collapse access, run and component, and roll up workflow.")
    entity = node_of(resolver_for(view), dataset).id
    found = accesses_around(view, entity, period, int(levels)) if view.visible[entity] else []
    relations: dict[object, Json] = {}
    for access in found:
        ends = {"data": _key("dataset", access.dataset), "program": _key("program", access.job)}
        key = (
            *ends.values(),
            "access" in collapsed or access.kind,
            "run" in collapsed or access.run,
        )
        relation = relations.setdefault(key, ends | {"accesses": {}, "runs": {}, "components": []})
        relation["accesses"][access.kind] = relation["runs"][access.run] = None
    return {
        "start": period.start,
        "end": period.end,
        "relations": [
            r | {"accesses": list(r["accesses"]), "runs": list(r["runs"])}
            for r in relations.values()
        ],
        "programs": _listed("program", [access.job for access in found]),
        "data": _listed("dataset", [access.dataset for access in found]),
    }


def _key(kind: str, entity: EntityInfo) -> str:
    return ".".join([kind, *entity.parts])


def _listed(kind: str, entities: list[EntityInfo]) -> Json:
    return {
        _key(kind, e): {"entityId": {"namespace": e.parts[0], kind: ".".join(e.parts[1:])}}
        for e in entities
    }


_LINEAGE = "namespaces/<str:namespace>/datasets/<str:dataset>/lineage"
urlpatterns = [
    path(_LINEAGE, _route(of_dataset)),
    path(f"{_LINEAGE}/fields", _route(fields)),
    path(f"{_LINEAGE}/fields/<str:field>", _route(one_field)),
    path(f"{_LINEAGE}/fields/<str:field>/operations", _route(operations)),
    path(f"{_LINEAGE}/allfieldlineage", _route(all_fields)),
]
