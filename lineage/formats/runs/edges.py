"""The edges that one OpenLineage run shows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from catalog.vocabulary import EXPRESSION, MASKING, EdgeKind
from lineage.formats.runs.events import (
    ColumnLineage,
    DatasetFacets,
    JobFacets,
    Lineage,
    OlderFieldLineage,
    Reference,
    Transformation,
)
from lineage.formats.runs.observations import DatasetRef, ObservedDataset, ObservedEdge


@dataclass
class Inflow:
    """What is known to flow into one output."""

    links: list[ObservedEdge] = field(default_factory=list)
    is_typed: bool = False  # so it has the joins and filters too
    is_explicit: bool = False  # so it has every input


def links_of_run(
    job: DatasetRef,
    said: JobFacets,
    datasets: dict[DatasetRef, ObservedDataset],
    facets: dict[DatasetRef, DatasetFacets],
) -> list[ObservedEdge]:
    inflows = {spot: Inflow() for spot, dataset in datasets.items() if dataset.is_written}
    for spot, own in facets.items():
        if own.lineage and (own.lineage.inputs or own.lineage.fields):
            inflows[spot] = _inflow(job, spot, own.lineage)
        elif own.column_lineage and (spot in inflows or not job.is_job):
            inflows[spot] = _inflow(job, spot, own.column_lineage)
    for entry in said.lineage.entries if said.lineage else []:
        if target := _spot_of(entry, job):
            inflows[target] = _inflow(job, target, entry)
    wanting = [spot for spot, flow in inflows.items() if not (flow.is_typed or flow.is_explicit)]
    if said.sql and wanting:
        from lineage.formats.runs.queries import links_in_sql  # sqlglot is slow to import

        known = [link for flow in inflows.values() for link in flow.links]
        for output, (links, is_whole) in links_in_sql(said.sql, datasets, known, wanting).items():
            inflows[output] = Inflow([*inflows[output].links, *links], is_whole)
    links = [link for end, flow in inflows.items() for link in (*flow.links, *_wholes(end, flow))]
    if job.is_job and not said.lineage:
        inputs = [spot for spot, dataset in datasets.items() if dataset.is_read]
        links += _guesses(job, inputs, inflows)
    return _distinct(links)


def _inflow(job: DatasetRef, target: DatasetRef, facet: Lineage | ColumnLineage) -> Inflow:
    links, references = list[ObservedEdge](), list[Reference](facet.inputs)
    for name, column in facet.fields.items():
        older = []
        if isinstance(column, OlderFieldLineage):
            older = [
                Transformation(description=column.description, masking=column.kind == "MASKED")
            ]
        links += _links(job, column.inputs, target.at(name), older or [Transformation()])
        references += column.inputs
    for reference in facet.inputs:  # a field that affects the whole of the target decides its rows
        usual = Transformation(type="INDIRECT" if reference.field else "DIRECT")
        links += _links(job, [reference], target, [usual])
    of_fields = [reference for reference in references if reference.field]
    is_typed = bool(of_fields) and all(any(t.type for t in r.transformations) for r in of_fields)
    return Inflow(links, is_typed, isinstance(facet, Lineage))


def _links(
    job: DatasetRef, references: Sequence[Reference], end: DatasetRef, usual: list[Transformation]
) -> Iterator[ObservedEdge]:
    for reference in references:
        start = _spot_of(reference, job)
        for how in (reference.transformations or usual) if start else []:
            said = {
                "subtype": how.subtype,
                EXPRESSION: how.description,
                MASKING: "yes" * how.masking,
            }
            kind = EdgeKind.FILTER if how.type == "INDIRECT" else EdgeKind.DIRECT
            if start:
                yield ObservedEdge(
                    start, end, kind, {name: [text] for name, text in said.items() if text}
                )


def _spot_of(reference: Reference, job: DatasetRef) -> DatasetRef | None:
    is_job = reference.type == "JOB"
    if reference.namespace.strip() and reference.name.strip():
        return DatasetRef(
            reference.namespace, reference.name, "" if is_job else reference.field, is_job
        )
    return job if is_job and job.is_job else None


def _wholes(output: DatasetRef, flow: Inflow) -> Iterator[ObservedEdge]:
    """A table-level edge for each input whose columns flow."""
    of_columns = [link for link in flow.links if link.start.field]
    suppliers = {link.start.whole for link in of_columns if link.kind == EdgeKind.DIRECT}
    for start in dict.fromkeys(link.start.whole for link in of_columns):
        kind = EdgeKind.DIRECT if start in suppliers else EdgeKind.FILTER
        yield ObservedEdge(start, output, kind, is_complete=flow.is_typed)


def _guesses(
    job: DatasetRef, inputs: list[DatasetRef], inflows: dict[DatasetRef, Inflow]
) -> Iterator[ObservedEdge]:
    with_lineage = {link.start.whole for flow in inflows.values() for link in flow.links}
    for output, flow in inflows.items():
        linked = {link.start.whole for link in flow.links}
        for start in [] if flow.is_explicit else inputs or [job] * (not linked):
            if start not in linked and not (linked and start in with_lineage):
                yield ObservedEdge(start, output, is_guess=True)
    if not inflows:
        yield from (ObservedEdge(start, job, is_guess=True) for start in inputs)


def _distinct(links: list[ObservedEdge]) -> list[ObservedEdge]:
    found: dict[object, ObservedEdge] = {}
    for link in links:
        known = found.setdefault(link.key, link)
        names = sorted({*known.properties, *link.properties})
        united = {
            n: sorted({*known.properties.get(n, []), *link.properties.get(n, [])}) for n in names
        }
        found[link.key] = replace(
            known, properties=united, is_complete=known.is_complete or link.is_complete
        )
    return sorted(found.values(), key=lambda link: link.key)
