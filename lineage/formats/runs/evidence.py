"""Decides which of a run's table-level edges are complete, and makes gaps of what is not known."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from catalog.gaps import ANY, Cause, Gap, gap_key
from catalog.words import join_phrases
from lineage.formats.runs.naming import is_database, is_storage, name_in_sql
from lineage.formats.runs.observations import DatasetRef, ObservedDataset, ObservedEdge, ObservedGap
from lineage.formats.runs.other_facets import Notes
from lineage.formats.sql.gaps import folded, gap_in

_NAMES_SHOWN = 5


@dataclass
class Inflow:
    """What is known to flow into one output."""

    edges: list[ObservedEdge] = field(default_factory=list)
    listed_columns: set[str] = field(default_factory=set)  # those that its facet speaks of
    is_typed: bool = False  # its facet tells DIRECT from INDIRECT throughout
    lists_filters: bool = False  # and something in it is INDIRECT
    has_all_inputs: bool = False
    is_filled_by_sql: bool = False  # the job's SQL writes it, and was wholly followed


@dataclass
class Evidence:
    """All that one run's events say of its lineage."""

    job: DatasetRef
    datasets: dict[DatasetRef, ObservedDataset]
    inflows: dict[DatasetRef, Inflow]
    notes: Notes
    is_spark: bool = False
    read_by_sql: set[DatasetRef] = field(default_factory=set)  # whose every use the SQL shows
    sql_gaps: list[Gap] = field(default_factory=list)
    has_unread_sql: bool = False

    def judge(self, edges: list[ObservedEdge]) -> tuple[list[ObservedEdge], list[ObservedGap]]:
        """Mark the edges that are complete, and list the gaps that have a reason to give."""
        gaps = [(self.job, gap) for gap in [*self.sql_gaps, *self._gaps_in_code()]]
        doubts = [*self._admitted_failures(), *self._columns_without_lineage()]
        # Any input may bear on an output whose lineage is partial, so one such output spoils all.
        is_trusted = not (doubts or self.has_unread_sql) and all(
            inflow.is_typed or inflow.is_filled_by_sql or inflow.has_all_inputs
            for inflow in self.inflows.values()
            if any(not edge.start.is_job for edge in inflow.edges)
        )
        with_columns = {
            (edge.start.without_field(), edge.end.without_field())
            for edge in edges
            if edge.start.field
        }
        judged = []
        for edge in edges:
            is_complete = is_trusted and self._may_be_complete(edge, with_columns)
            if is_complete and (reason := self._hidden_query(edge)):
                doubts.append((edge.end, reason))
                is_complete = False
            if is_complete:
                gaps += [(edge.end, gap) for gap in self._unlisted_columns(edge.start)]
            judged.append(replace(edge, is_complete=is_complete))

        gaps += [(output, _gap(reason, is_about_edges=True)) for output, reason in doubts]
        gaps += [(self.job, gap) for gap in self._unaccounted(judged)]
        return judged, sorted({ObservedGap(output, gap.encode()) for output, gap in gaps})

    def _may_be_complete(
        self, edge: ObservedEdge, with_columns: set[tuple[DatasetRef, DatasetRef]]
    ) -> bool:
        inflow = self.inflows.get(edge.end)
        if inflow is None or not edge.is_table_level or edge.is_guess:
            return False
        if inflow.is_filled_by_sql and (edge.start.is_job or edge.start in self.read_by_sql):
            return True
        return inflow.is_typed and (edge.start, edge.end) in with_columns

    def _hidden_query(self, edge: ObservedEdge) -> str:
        """Why an input may have been read by a query of which only the result is reported."""
        start = edge.start
        if start.is_job or start in self.read_by_sql or is_storage(start):
            return ""
        if self.is_spark:
            return (
                f"Spark lists only the columns that it selects from {start.name}, "
                "and not those that a JDBC query joins or filters by."
            )
        has_schema = start in self.datasets and self.datasets[start].columns
        if is_database(start) and not (has_schema and self.inflows[edge.end].lists_filters):
            return f"Nothing shows that the joins and filters on {start.name} are listed."
        return ""

    def _unlisted_columns(self, start: DatasetRef) -> Iterator[Gap]:
        """A schema that lacks columns of its table is that of a query, which may use them."""
        dataset = self.datasets.get(start)
        if dataset and dataset.columns and start not in self.read_by_sql and not is_storage(start):
            yield _gap(
                f"The job reports only some columns of {start.name}, so it may read that "
                "through a query which uses others.",
                tables=self._names_of(start),
                spared_columns=folded(column.path[0] for column in dataset.columns),
                is_latent=True,
            )

    def _admitted_failures(self) -> Iterator[tuple[DatasetRef, str]]:
        for facet_name in self.notes.failures:
            for output in self.inflows or [self.job]:
                yield output, f"The job reports that its lineage is partial ({facet_name})."

    def _columns_without_lineage(self) -> Iterator[tuple[DatasetRef, str]]:
        for output, inflow in self.inflows.items():
            dataset = self.datasets.get(output)
            if not (dataset and inflow.is_typed) or inflow.is_filled_by_sql:
                continue
            if missing := _columns_not_among(dataset, inflow.listed_columns):
                names = join_phrases(missing[:_NAMES_SHOWN], "and")
                yield output, f"The job gives no lineage for {names} of {output.name}."

    def _gaps_in_code(self) -> Iterator[Gap]:
        """Code that is not followed may name tables that the events do not list."""
        for task in filter(None, self.notes.failures.values()):
            reason = "The job reports that it could not extract lineage from this."
            yield gap_in(task, Cause.NOT_UNDERSTOOD, reason, file="", line=1)
        if code := self.notes.source_code:
            cause = Cause.OTHER_LANGUAGE
            yield replace(gap_in(code, cause, cause.sentence, file="", line=1), is_latent=True)

    def _unaccounted(self, edges: list[ObservedEdge]) -> Iterator[Gap]:
        """Gaps for the inputs that have no edge, and for columns that only unknown facets name."""
        used: dict[DatasetRef, set[str]] = defaultdict(set)
        for edge in edges:
            used[edge.start.without_field()].add(edge.start.field.casefold())
        trusted = {edge.start for edge in edges if edge.is_complete}
        for ref, dataset in self.datasets.items():
            if dataset.is_read and ref not in used:
                reason = f"The job reads {ref.name}, but its lineage facet leaves that out."
                yield _gap(reason, tables=self._names_of(ref), columns=(ANY,))
            if ref not in trusted:
                continue
            unused = {column.path[-1].casefold() for column in dataset.columns or []} - used[ref]
            for facet_name, words in self.notes.words.items():
                if named := sorted(unused if ANY in words else unused & words):
                    yield _gap(
                        f"The facet {facet_name} is not followed, and names "
                        f"{join_phrases(named[:_NAMES_SHOWN], 'and')} of {ref.name}.",
                        cause=Cause.UNACCOUNTED,
                        tables=self._names_of(ref),
                        columns=tuple(named),
                    )

    def _names_of(self, ref: DatasetRef) -> tuple[tuple[str, ...], ...]:
        """A dataset's names as a gap holds them, with that of its files if it has one."""
        last_of_path = ref.name.strip("/").rpartition("/")[2]
        names = {folded(name_in_sql(self.datasets[ref]).split("."))}
        if "/" in ref.name or is_storage(ref):
            names.add(folded([last_of_path]))
        return tuple(sorted(names))


def _columns_not_among(dataset: ObservedDataset, listed: set[str]) -> list[str]:
    """The columns of which nothing is listed: not they, nor a field in them."""
    known = {name.casefold() for name in listed}
    known |= {name.partition(".")[0] for name in known}
    top_level = (column.path[0] for column in dataset.columns or [] if len(column.path) == 1)
    return [name for name in top_level if name.casefold() not in known]


def _gap(
    reason: str,
    *,
    cause: Cause = Cause.PARTIAL_LINEAGE,
    tables: tuple[tuple[str, ...], ...] = (),
    columns: tuple[str, ...] = (),
    spared_columns: tuple[str, ...] = (),
    is_about_edges: bool = False,
    is_latent: bool = False,
) -> Gap:
    return Gap(
        cause=cause,
        reason=reason,
        key=gap_key(cause, " ".join([reason, *columns, *spared_columns])),
        tables=tables,
        columns=columns,
        spared_columns=spared_columns,
        is_about_edges=is_about_edges,
        is_latent=is_latent,
    )
