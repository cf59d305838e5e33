"""Checks the lake settings that an edit by hand leaves, and updates the lineage that they imply."""

from contextlib import suppress

from catalog.batch.builder import BatchBuilder
from catalog.entity import EntityInfo
from catalog.errors import HeadwaterError
from catalog.lake.flows import FILE_COLUMN_TYPE, FILE_TYPE, LakeEdge, file_name_of, flows_of
from catalog.lake.rules import dataset_faults, overlap_fault, provider_faults, take_same_files
from catalog.lake.settings import Dataset, ProviderSettings
from catalog.read.lake import is_lake_dataset, read_all_file_settings, read_dataset
from catalog.read.reader import CatalogReader
from catalog.vocabulary import EXPRESSION, LAKE_DATASET, LAKE_PROVIDER, Strength


def follow_edit(before: CatalogReader, after: CatalogReader, edited: list[int]) -> BatchBuilder:
    """Raise if the edit made a new fault. Else return a batch that updates the column lineage."""
    for entity in edited:
        old_faults = _faults_in(before, entity)
        if new_faults := [fault for fault in _faults_in(after, entity) if fault not in old_faults]:
            raise HeadwaterError(" ".join(new_faults))
    builder = BatchBuilder()
    for entity in set(edited):
        if is_lake_dataset(after, entity):
            with suppress(HeadwaterError):  # the settings were faulty before, and still are
                _update_flows(builder, before, after, entity)
    return builder


def _faults_in(reader: CatalogReader, entity: int) -> list[str]:
    """The faults in the settings of a lake provider or dataset. Other entities have none."""
    if not reader.can_see(entity):
        return []
    type_name = reader.describe_one(entity).type
    try:
        if type_name == LAKE_PROVIDER:
            properties = reader.properties([entity])[entity]
            return provider_faults(ProviderSettings.of(properties.values))
        if type_name != LAKE_DATASET:
            return []
        dataset = read_dataset(reader, entity)
    except HeadwaterError as error:
        return [str(error)]
    faults = dataset_faults(dataset)
    others = read_all_file_settings(reader)
    others.pop(entity, None)
    if any(take_same_files(dataset.settings, other) for other in others.values()):
        faults.append(overlap_fault("another dataset"))
    return faults


def _update_flows(
    builder: BatchBuilder, before: CatalogReader, after: CatalogReader, entity: int
) -> None:
    old = _flows_by_edge(read_dataset(before, entity)) if is_lake_dataset(before, entity) else {}
    dataset = read_dataset(after, entity)
    new = _flows_by_edge(dataset)
    table = after.describe_one(entity)
    for key, flow in (old | new).items():
        if old.get(key) != new.get(key) and _has_columns_of(dataset, flow):
            _add_flow(builder, table, flow, is_gone=key not in new)


def _flows_by_edge(dataset: Dataset) -> dict[tuple[object, ...], LakeEdge]:
    return {
        (flow.start, flow.is_from_file, flow.end, flow.kind): flow for flow in flows_of(dataset)
    }


def _has_columns_of(dataset: Dataset, flow: LakeEdge) -> bool:
    """Whether the table still has the columns that the flow joins."""
    names = [flow.end] if flow.is_from_file else [flow.start, flow.end]
    return all(dataset.column(name) for name in names if name)


def _add_flow(builder: BatchBuilder, table: EntityInfo, flow: LakeEdge, *, is_gone: bool) -> None:
    """Add the flow's edge to the batch, or hide that edge if the flow is gone."""
    table_row = builder.refer(table.chain)

    def table_column(name: str) -> int:
        return builder.entity(table_row, name, "", strength=Strength.REFERS)

    if flow.is_from_file:
        file = builder.entity(
            builder.refer(table.chain[:-1]),
            file_name_of(table.name),
            FILE_TYPE,
            strength=Strength.REFERS if is_gone else Strength.MENTIONS,
        )
        strength = Strength.REFERS if is_gone else Strength.DECLARES
        start = builder.entity(file, flow.start, FILE_COLUMN_TYPE, strength=strength)
    else:
        start = table_column(flow.start)
    end = table_column(flow.end) if flow.end else table_row
    properties = {EXPRESSION: flow.expression} if flow.expression and not is_gone else {}
    builder.edge(start, end, flow.kind, properties, hidden=is_gone)
