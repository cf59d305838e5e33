"""An edit by hand must leave lake settings whole, and its column lineage must follow."""

from contextlib import suppress

from catalog.arrays import ints
from catalog.batch.builder import BatchBuilder
from catalog.errors import HeadwaterError
from catalog.lake.flows import FILE_COLUMN_TYPE, FILE_TYPE, Flow, file_name_of, flows_of
from catalog.lake.rules import faults_of, overlap, overlap_fault, provider_faults
from catalog.lake.settings import ProviderSettings
from catalog.read.lake import all_settings, dataset_in, lake_datasets
from catalog.read.reader import CatalogReader
from catalog.vocabulary import EXPRESSION, LAKE_DATASET, LAKE_PROVIDER, Strength


def faults_in(reader: CatalogReader, entity: int) -> list[str]:
    """Of a provider or a dataset."""
    if not (entity < len(reader.visible) and reader.visible[entity]):
        return []
    type_name = reader.describe_one(entity).type
    try:
        if type_name == LAKE_PROVIDER:
            facts = reader.properties(ints([entity]))[entity]
            return provider_faults(ProviderSettings.of(facts.values))
        if type_name != LAKE_DATASET:
            return []
        dataset = dataset_in(reader, entity)
    except HeadwaterError as error:
        return [str(error)]
    others = (settings for other, settings in all_settings(reader).items() if other != entity)
    clashes = any(overlap(dataset.settings, settings) for settings in others)
    return faults_of(dataset) + [overlap_fault("another dataset")] * clashes


def follow_edit(before: CatalogReader, after: CatalogReader, touched: list[int]) -> BatchBuilder:
    """Refuses new faults. The batch brings the column lineage in line."""
    builder = BatchBuilder()
    for entity in touched:
        earlier = faults_in(before, entity)
        if new := [fault for fault in faults_in(after, entity) if fault not in earlier]:
            raise HeadwaterError(" ".join(new))
    for entity in set(touched) & set(lake_datasets(after).tolist()):
        with suppress(HeadwaterError):  # the settings were faulty before, and still are
            _follow(builder, after, entity, _flows(before, entity), _flows(after, entity))
    return builder


def _flows(reader: CatalogReader, entity: int) -> dict[tuple[object, ...], Flow]:
    flows = flows_of(dataset_in(reader, entity)) if entity in lake_datasets(reader) else []
    return {(flow.start, flow.is_from_file, flow.end, flow.kind): flow for flow in flows}


def _follow(
    builder: BatchBuilder,
    reader: CatalogReader,
    entity: int,
    before: dict[tuple[object, ...], Flow],
    after: dict[tuple[object, ...], Flow],
) -> None:
    chain, columns = reader.describe_one(entity).chain, dataset_in(reader, entity).column
    for key, flow in (before | after).items():
        is_gone = key not in after
        ends = [flow.end, None if flow.is_from_file else flow.start]
        if before.get(key) == after.get(key) or not all(map(columns, filter(None, ends))):
            continue
        table, refers = builder.refer(chain), Strength.REFERS
        if flow.is_from_file:
            strength = refers if is_gone else Strength.MENTIONS
            name, provider = file_name_of(chain[-1].name), builder.refer(chain[:-1])
            file = builder.entity(provider, name, FILE_TYPE, strength=strength)
            strength = refers if is_gone else Strength.DECLARES
            start = builder.entity(file, flow.start, FILE_COLUMN_TYPE, strength=strength)
        else:
            start = builder.entity(table, flow.start, "", strength=refers)
        end = builder.entity(table, flow.end, "", strength=refers) if flow.end else table
        said = {EXPRESSION: flow.expression} if flow.expression and not is_gone else {}
        builder.edge(start, end, flow.kind, said, hidden=is_gone)
