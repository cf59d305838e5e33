"""Works out the edges of one OpenLineage run: from its lineage facets, its SQL, or by guessing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from catalog.vocabulary import EXPRESSION, MASKING, EdgeKind
from lineage.formats.runs.events import (
    ColumnLineage,
    ColumnLineageField,
    DatasetFacets,
    FieldLineage,
    JobFacets,
    Lineage,
    Reference,
    Sql,
    Transformation,
)
from lineage.formats.runs.observations import DatasetRef, EdgeKey, ObservedDataset, ObservedEdge


@dataclass
class Inflow:
    """What is known to flow into one output."""

    edges: list[ObservedEdge] = field(default_factory=list)
    has_filters: bool = False  # the joins and filters are among the edges too
    has_all_inputs: bool = False


def edges_of_run(
    job: DatasetRef,
    job_facets: JobFacets,
    datasets: dict[DatasetRef, ObservedDataset],
    dataset_facets: dict[DatasetRef, DatasetFacets],
) -> list[ObservedEdge]:
    inflows = {ref: Inflow() for ref, dataset in datasets.items() if dataset.is_written}
    for ref, facets in dataset_facets.items():
        if facets.lineage and (facets.lineage.inputs or facets.lineage.fields):
            inflows[ref] = _read_inflow(job, ref, facets.lineage)
        elif facets.column_lineage and (ref in inflows or not job.is_job):
            inflows[ref] = _read_inflow(job, ref, facets.column_lineage)
    if job_facets.lineage:
        for entry in job_facets.lineage.entries:
            if output := _ref_of(entry, job):
                inflows[output] = _read_inflow(job, output, entry)
    if job_facets.sql:
        _add_edges_from_sql(inflows, job_facets.sql, datasets)

    edges = []
    for output, inflow in inflows.items():
        edges += inflow.edges
        edges += _dataset_edges(output, inflow)
    if job.is_job and not job_facets.lineage:
        inputs = [ref for ref, dataset in datasets.items() if dataset.is_read]
        edges += _guess_edges(job, inputs, inflows)
    return _merge_duplicates(edges)


def _read_inflow(job: DatasetRef, output: DatasetRef, facet: Lineage | ColumnLineage) -> Inflow:
    edges: list[ObservedEdge] = []
    references: list[Reference] = list(facet.inputs)
    for name, column in facet.fields.items():
        default = _default_transformation(column)
        edges += _edges_from(job, column.inputs, output.with_field(name), default)
        references += column.inputs
    for reference in facet.inputs:
        # A field that affects the whole of the output decides its rows.
        default = Transformation(type="INDIRECT" if reference.field else "DIRECT")
        edges += _edges_from(job, [reference], output, default)
    # A producer that tells DIRECT from INDIRECT lists the joins and filters too.
    is_typed = [
        any(transformation.type for transformation in reference.transformations)
        for reference in references
        if reference.field
    ]
    return Inflow(
        edges,
        has_filters=bool(is_typed) and all(is_typed),
        has_all_inputs=isinstance(facet, Lineage),
    )


def _default_transformation(column: FieldLineage | ColumnLineageField) -> Transformation:
    """The transformation of an input that has none. Older producers give one for the column."""
    if isinstance(column, ColumnLineageField):
        return Transformation(description=column.description, masking=column.kind == "MASKED")
    return Transformation()


def _edges_from(
    job: DatasetRef, references: Sequence[Reference], end: DatasetRef, default: Transformation
) -> Iterator[ObservedEdge]:
    for reference in references:
        start = _ref_of(reference, job)
        if start is None:
            continue
        for transformation in reference.transformations or [default]:
            texts = {
                "subtype": transformation.subtype,
                EXPRESSION: transformation.description,
                MASKING: "yes" if transformation.masking else "",
            }
            properties = {name: [text] for name, text in texts.items() if text}
            kind = EdgeKind.FILTER if transformation.type == "INDIRECT" else EdgeKind.DIRECT
            yield ObservedEdge(start, end, kind, properties)


def _ref_of(reference: Reference, job: DatasetRef) -> DatasetRef | None:
    """What a reference names. One to a job without a name means the event's own job."""
    is_job = reference.type == "JOB"
    if reference.namespace.strip() and reference.name.strip():
        field_name = "" if is_job else reference.field
        return DatasetRef(reference.namespace, reference.name, field_name, is_job)
    return job if is_job and job.is_job else None


def _add_edges_from_sql(
    inflows: dict[DatasetRef, Inflow], sql: Sql, datasets: dict[DatasetRef, ObservedDataset]
) -> None:
    """Add what the job's SQL shows to each inflow that the facets leave incomplete."""
    incomplete = [
        output
        for output, inflow in inflows.items()
        if not (inflow.has_filters or inflow.has_all_inputs)
    ]
    if not incomplete:
        return
    from lineage.formats.runs.queries import edges_in_sql  # sqlglot is slow to import

    known = [edge for inflow in inflows.values() for edge in inflow.edges]
    for output, (edges, is_complete) in edges_in_sql(sql, datasets, known, incomplete).items():
        inflows[output] = Inflow(inflows[output].edges + edges, has_filters=is_complete)


def _dataset_edges(output: DatasetRef, inflow: Inflow) -> Iterator[ObservedEdge]:
    """A table-level edge from each input whose columns flow into the output."""
    kinds: dict[DatasetRef, set[EdgeKind]] = {}
    for edge in inflow.edges:
        if edge.start.field:
            kinds.setdefault(edge.start.without_field(), set()).add(edge.kind)
    for start, column_kinds in kinds.items():
        kind = EdgeKind.DIRECT if EdgeKind.DIRECT in column_kinds else EdgeKind.FILTER
        yield ObservedEdge(start, output, kind, is_complete=inflow.has_filters)


def _guess_edges(
    job: DatasetRef, inputs: list[DatasetRef], inflows: dict[DatasetRef, Inflow]
) -> Iterator[ObservedEdge]:
    """Join each input to each output, unless known lineage keeps the two apart.

    A job with no inputs, or with no outputs, is itself the end of the edges.
    """
    if not inflows:
        for start in inputs:
            yield ObservedEdge(start, job, is_guess=True)
    with_lineage = {
        edge.start.without_field() for inflow in inflows.values() for edge in inflow.edges
    }
    for output, inflow in inflows.items():
        if inflow.has_all_inputs:
            continue
        if inflow.edges:
            starts = [start for start in inputs if start not in with_lineage]
        else:
            starts = inputs or [job]
        for start in starts:
            yield ObservedEdge(start, output, is_guess=True)


def _merge_duplicates(edges: list[ObservedEdge]) -> list[ObservedEdge]:
    merged: dict[EdgeKey, ObservedEdge] = {}
    for edge in edges:
        first = merged.get(edge.key, edge)
        properties = {
            name: sorted({*first.properties.get(name, []), *edge.properties.get(name, [])})
            for name in sorted({*first.properties, *edge.properties})
        }
        is_complete = first.is_complete or edge.is_complete
        merged[edge.key] = replace(first, properties=properties, is_complete=is_complete)
    return sorted(merged.values(), key=lambda edge: edge.key)
