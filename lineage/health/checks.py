"""Lists the health checks, and runs them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from catalog.errors import HeadwaterError, quoted
from catalog.read.reader import CatalogReader
from lineage.health import edge_checks, entity_checks, source_checks
from lineage.health.coverage import Coverage, coverage_of
from lineage.health.findings import Finding, Findings


@dataclass(frozen=True)
class Check:
    kind: str  # its name in JSON and in `--kind`
    title: str
    advice: str
    run: Callable[[CatalogReader], Findings]
    needs_whole_catalog: bool = False  # if so, it is skipped for a restricted user


_IF_RENAMED = (
    "If it was renamed, rename it here too, and this follows. If it returns, so does this."
)
_CHECKS = (
    Check(
        kind="failed_import",
        title="Failed imports",
        advice="Mend the file and import it again.",
        run=source_checks.failed_imports,
        needs_whole_catalog=True,
    ),
    Check(
        kind="unapplied_report",
        title="Run events that were not applied",
        advice="They are kept. A worker tries them again when it starts.",
        run=source_checks.unapplied_events,
        needs_whole_catalog=True,
    ),
    Check(
        kind="look_alike",
        title="Datasets that look like one table under two names",
        advice="If they are one, add an alias for the namespace, so that lineage crosses over.",
        run=entity_checks.look_alikes,
    ),
    Check(
        kind="stale_source",
        title="Stale sources",
        advice="Import a newer scan, or remove the source.",
        run=source_checks.stale_sources,
        needs_whole_catalog=True,
    ),
    Check(
        kind="script_error",
        title="Scripts that could not be read",
        advice="Their lineage is missing. Add it by hand if the scanner cannot.",
        run=entity_checks.script_errors,
    ),
    Check(
        kind="invalid_attribute",
        title="Attributes that do not fit their type",
        advice="An import brought these. Write the right value by hand, or change the type.",
        run=entity_checks.invalid_attributes,
    ),
    Check(
        kind="vanished_tag",
        title="Tags on what has vanished",
        advice=_IF_RENAMED,
        run=entity_checks.vanished_tags,
    ),
    Check(
        kind="vanished_block",
        title="Blocks on what has vanished",
        advice=_IF_RENAMED,
        run=entity_checks.vanished_blocks,
    ),
    Check(
        kind="vanished_edit",
        title="Descriptions of what has vanished",
        advice=_IF_RENAMED,
        run=entity_checks.vanished_edits,
    ),
    Check(
        kind="dangling_edge",
        title="Edges whose end is gone",
        advice=f"Such an edge does not count. {_IF_RENAMED}",
        run=edge_checks.dangling_edges,
    ),
    Check(
        kind="dropped_but_claimed",
        title="Dropped by one source, claimed by another",
        advice="One of the two is probably out of date.",
        run=source_checks.dropped_but_claimed,
        needs_whole_catalog=True,
    ),
    Check(
        kind="orphan",
        title="Datasets with no lineage",
        advice="Nobody knows what feeds or reads these. Scan their scripts, or add edges by hand.",
        run=edge_checks.orphans,
    ),
    Check(
        kind="table_level_edge",
        title="Table-level edges without column lineage",
        advice="Every column at one end counts as possibly feeding every column at the other.",
        run=edge_checks.table_level_edges,
    ),
    Check(
        kind="duplicate_edge",
        title="Edges recorded twice",
        advice="Answers count each once, but it stays until every source drops it.",
        run=edge_checks.duplicate_edges,
    ),
    Check(
        kind="cycle",
        title="Cycles",
        advice="An update in place is a cycle too. Look for those that nobody meant.",
        run=edge_checks.cycles,
    ),
)
CHECK_KINDS = [check.kind for check in _CHECKS]


@dataclass(frozen=True)
class HealthCheckResult:
    kind: str
    title: str
    advice: str
    findings: Sequence[Finding]
    total: int  # of the findings that the user may see
    hidden: int  # how many more there are
    is_skipped: bool  # the whole check is hidden from the user

    @property
    def has_passed(self) -> bool:
        """Whether the check ran, and found nothing in the whole catalog."""
        return not (self.total or self.hidden or self.is_skipped)

    def first(self, count: int) -> Self:
        """The same result with only its first findings, fetched now. `total` still counts all."""
        return replace(self, findings=self.findings[:count])


@dataclass(frozen=True)
class Health:
    results: list[HealthCheckResult]
    coverage: list[Coverage]
    coverage_is_partial: bool  # it leaves out what the user may not see

    @property
    def totals(self) -> dict[str, int]:
        return {result.kind: result.total for result in self.results}

    @property
    def hidden(self) -> dict[str, int]:
        return {result.kind: result.hidden for result in self.results}

    @property
    def skipped(self) -> list[str]:
        return [result.kind for result in self.results if result.is_skipped]


def health_of(reader: CatalogReader, kinds: Sequence[str] = ()) -> Health:
    """Run the checks of these kinds, or else all, and count how much has lineage."""
    results = run_checks(reader, kinds)
    return Health(results, coverage_of(reader), coverage_is_partial=reader.restricted)


def run_checks(reader: CatalogReader, kinds: Sequence[str] = ()) -> list[HealthCheckResult]:
    """Run the checks of these kinds, or else all."""
    for kind in kinds:
        if kind not in CHECK_KINDS:
            known = ", ".join(CHECK_KINDS)
            raise HeadwaterError(f"There is no check {quoted(kind)}. There are: {known}.")
    return [_run(check, reader) for check in _CHECKS if not kinds or check.kind in kinds]


def _run(check: Check, reader: CatalogReader) -> HealthCheckResult:
    is_skipped = check.needs_whole_catalog and reader.restricted
    findings = Findings([]) if is_skipped else check.run(reader)
    return HealthCheckResult(
        kind=check.kind,
        title=check.title,
        advice=check.advice,
        findings=findings.rows,
        total=len(findings.rows),
        hidden=findings.hidden,
        is_skipped=is_skipped,
    )
