"""The list of checks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from catalog.errors import HeadwaterError, quoted
from catalog.read.reader import CatalogReader
from lineage.health import flows, pipelines, upkeep
from lineage.health.coverage import coverage
from lineage.health.findings import Findings


@dataclass(frozen=True)
class Check:
    kind: str
    title: str
    advice: str
    run: Callable[[CatalogReader], Findings]


_RENAMED = "If it was renamed, rename it here too, and this follows. If it returns, so does this."
CHECKS = {
    check.kind: check
    for check in (
        Check(
            "failed_import",
            "Failed imports",
            "Mend the file and import it again.",
            upkeep.failed_imports,
        ),
        Check(
            "unapplied_report",
            "Reports of runs that were not applied",
            "They are kept. A worker tries them again when it starts.",
            pipelines.unapplied_reports,
        ),
        Check(
            "look_alike",
            "Datasets that look like one table under two names",
            "If they are one, add an alias for the namespace, so that lineage crosses over.",
            pipelines.look_alikes,
        ),
        Check(
            "stale_source",
            "Stale sources",
            "Import a newer scan, or remove the source.",
            upkeep.stale_sources,
        ),
        Check(
            "script_error",
            "Scripts that could not be read",
            "Their lineage is missing. Add it by hand if the scanner cannot.",
            upkeep.script_errors,
        ),
        Check(
            "invalid_attribute",
            "Attributes that do not fit their type",
            "An import brought these. Write the right value by hand, or change the type.",
            upkeep.invalid_attributes,
        ),
        Check("vanished_tag", "Tags on what has vanished", _RENAMED, upkeep.vanished_tags),
        Check("vanished_block", "Blocks on what has vanished", _RENAMED, upkeep.vanished_blocks),
        Check(
            "vanished_edit", "Descriptions of what has vanished", _RENAMED, upkeep.vanished_edits
        ),
        Check(
            "dangling_edge",
            "Edges whose end is gone",
            f"Such an edge does not count. {_RENAMED}",
            flows.dangling_edges,
        ),
        Check(
            "dropped_but_claimed",
            "Dropped by one source, claimed by another",
            "One of the two is probably out of date.",
            upkeep.dropped_but_claimed,
        ),
        Check(
            "orphan",
            "Datasets with no lineage",
            "Nobody knows what feeds or reads these. Scan their scripts, or add edges by hand.",
            flows.orphans,
        ),
        Check(
            "table_level_edge",
            "Table-level edges without column lineage",
            "Every column at one end counts as possibly feeding every column at the other.",
            flows.table_level_edges,
        ),
        Check(
            "duplicate_edge",
            "Edges recorded twice",
            "Answers count each once, but it stays until every source drops it.",
            flows.duplicate_edges,
        ),
        Check(
            "cycle",
            "Cycles",
            "An update in place is a cycle too. Look for those that nobody meant.",
            flows.cycles,
        ),
    )
}


def run_checks(reader: CatalogReader, kinds: Sequence[str] = ()) -> list[tuple[Check, Findings]]:
    if unknown := [kind for kind in kinds if kind not in CHECKS]:
        raise HeadwaterError(
            f"There is no check {quoted(unknown[0])}. There are: {', '.join(CHECKS)}."
        )
    return [
        (check, check.run(reader)) for check in CHECKS.values() if not kinds or check.kind in kinds
    ]


def health_as_json(
    reader: CatalogReader, kinds: Sequence[str] = (), page: slice = slice(None)
) -> dict[str, Any]:
    """`page` applies to each kind."""
    results = run_checks(reader, kinds)
    return {
        "totals": {check.kind: findings.total for check, findings in results},
        "findings": [
            {
                "kind": check.kind,
                "path": finding.entity.path if finding.entity else "",
                "message": finding.message,
            }
            for check, findings in results
            for finding in findings.page(page)
        ],
        "coverage": [provider.as_json() for provider in coverage(reader)],
    }
