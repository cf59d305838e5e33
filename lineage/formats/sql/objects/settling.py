"""What can be worked out only once all statements have been replayed."""

from lineage.formats.sql.model import Flow
from lineage.formats.sql.objects import files, mirrors, places, wildcards
from lineage.formats.sql.warehouse import Warehouse


def settle(warehouse: Warehouse, flows: list[Flow]) -> None:
    tables = warehouse.tables
    for table in tables:
        if isinstance(table, wildcards.Wildcard):
            wildcards.tie(table)
    mirrors.refresh(*tables)
    # A tie that was made within a routine outlasts that analysis of the routine.
    recorded = set(flows)
    ties = (mirror for table in tables for mirror in table.mirrors)
    flows += [flow for mirror in ties for flow in mirror.flows if flow not in recorded]
    files.join_formats(flows)
    places.name_stages(warehouse)
