"""Providers, their entities and attributes, and the lineage that their settings imply."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from catalog.batch import Batch
from catalog.batch.properties import Properties
from catalog.errors import HeadwaterError, Problem, quoted, unreadable
from catalog.lake.flows import FILE_COLUMN_TYPE, FILE_TYPE, file_name_of, flows_of, has_file
from catalog.lake.rules import faults_of, overlap, overlap_fault, provider_faults
from catalog.lake.settings import (
    Column,
    ColumnSettings,
    Dataset,
    DatasetSettings,
    ProviderSettings,
    in_order,
)
from catalog.vocabulary import (
    DESCRIPTION,
    EXPRESSION,
    LAKE_COLUMN,
    LAKE_DATASET,
    LAKE_PROVIDER,
    POSITION,
    Role,
)
from lineage.formats.base import ReadContext
from lineage.formats.documents import parse_json
from lineage.formats.files import InputFile
from lineage.formats.resolver import EntityNode
from lineage.formats.sidra.relations import RELATION_LISTS, Relations
from lineage.formats.sidra.rows import Row
from lineage.formats.text import as_utf8
from lineage.formats.tree_batch import TreeBatchBuilder

_TABLE_FORMATS = {"1": "Orc", "2": "Parquet", "3": "Delta"}
_OF_A_FORMAT = ("SourceValue", "RegExp", "HQLExpression", "LookupExpression")


def read_metadata(files: Sequence[InputFile], reading: ReadContext) -> Batch:
    lake = _Lake(reading)
    for file in files:
        text = as_utf8(file, reading)
        try:
            top = Row(parse_json(text))
            providers = top.items("Providers")
            lake.relations.note(file.name, top.items(*RELATION_LISTS))
        except HeadwaterError as error:
            raise unreadable(file.name, str(error)) from None
        for number, provider in enumerate(providers):
            lake.add_provider(file.name, f"Providers[{number}]", provider)
    lake.relations.add_edges()
    return lake.batch.builder.build()


class _Lake:
    def __init__(self, reading: ReadContext) -> None:
        self._reading, self._resolver = reading, reading.resolver
        self.batch = TreeBatchBuilder(reading.resolver, mentions_ends=False)
        self.relations = Relations(self.batch, reading)
        self._added: dict[EntityNode, DatasetSettings] = {}
        self._stored = {
            self._resolver.stored(entity): DatasetSettings.of(properties)
            for entity, properties in reading.lake_settings().items()
        }

    @contextmanager
    def _noting_problems(self, file: str, where: list[str]) -> Iterator[None]:
        """The place is read once it fails, by when its name may be known."""
        try:
            yield
        except HeadwaterError as error:
            self._reading.problems.append(Problem(file, None, f"{where[-1]}: {error}"))

    def add_provider(self, file: str, position: str, given: object) -> None:
        with self._noting_problems(file, where := [position]):
            row = Row(given)
            where.append(f"/{(name := row.name('ProviderName'))}")
            entities, tags = row.items("Entities"), _tags_in(row)
            place = self._resolver.child(self._resolver.root, name, "", Role.CONTAINER, exact=True)
            self.relations.note(file, row.items(*RELATION_LISTS), place)
            properties = row.properties(LAKE_PROVIDER, self._reading)
            settings = ProviderSettings.of(properties)
            _refuse(provider_faults(settings))
            self._declare(place, LAKE_PROVIDER, properties, tags)
            for number, entity in enumerate(entities):
                with self._noting_problems(file, inner := [f"/{name}, Entities[{number}]"]):
                    row = Row(entity)
                    inner.append(f"/{name}/{(own_name := row.name('Name'))}")
                    self._add_dataset(file, place, settings, own_name, row)

    def _add_dataset(
        self, file: str, provider: EntityNode, of_provider: ProviderSettings, name: str, row: Row
    ) -> None:
        relations, tags = row.items(*RELATION_LISTS), _tags_in(row)
        fields = [self._field(n, given) for n, given in enumerate(row.items("Attributes"))]
        names_by_id = {field.id: field.column.name for field in fields}
        _flatten(row, names_by_id)
        properties = row.properties(LAKE_DATASET, self._reading)
        columns = in_order([field.column for field in fields])
        dataset = Dataset(provider.name, of_provider, name, DatasetSettings.of(properties), columns)
        _refuse(faults_of(dataset))
        table = self._resolver.child(provider, name, LAKE_DATASET, Role.DATASET, exact=True)
        _refuse(["Name is there twice."] * (table in self._added))
        others = (self._stored | self._added).items()
        clashing = (p for p, its in others if p is not table and overlap(dataset.settings, its))
        _refuse([overlap_fault("/".join(["", *place.parts])) for place in clashing])
        self._added[table] = dataset.settings
        self._declare(table, LAKE_DATASET, properties, tags)
        for field in fields:
            place = self._resolver.column(table, field.column.name, exact=True)
            position = {POSITION: [str(columns.index(field.column) + 1)]}
            said = field.properties | ({} if "Order" in field.properties else position)
            self._declare(place, LAKE_COLUMN, said, field.tags)
        self.relations.know(row.id, table, names_by_id)
        self.relations.note(file, relations, table)
        if has_file(dataset):
            self._add_file(provider, table, dataset)

    def _field(self, number: int, given: object) -> "_Field":
        where = f"Attributes[{number}]"
        try:
            row = Row(given)
            where = f"Column {quoted(name := row.name('Name'))}"
            tags = _tags_in(row)
            rules = [Row(rule).named(_OF_A_FORMAT) for rule in row.items("Formats")]
            row.put("Formats", rules)
            properties = row.properties(LAKE_COLUMN, self._reading)
            return _Field(row.id, Column(name, ColumnSettings.of(properties)), properties, tags)
        except HeadwaterError as error:
            raise HeadwaterError(f"{where}: {error}") from None

    def _declare(
        self, place: EntityNode, type_name: str, said: Properties, tags: list[str]
    ) -> None:
        place.type = type_name
        self.batch.declare(place, said)
        for tag in tags:
            self.batch.tag(place, tag)

    def _add_file(self, provider: EntityNode, table: EntityNode, dataset: Dataset) -> None:
        places, name = self._resolver, file_name_of(table.name)
        file = places.child(provider, name, FILE_TYPE, Role.DATASET, exact=True)
        self.batch.declare(file, {DESCRIPTION: f"The files that are loaded into {table.name}."})
        for position, column in enumerate(dataset.file_columns, 1):
            field = places.child(
                file, column.name_in_file, FILE_COLUMN_TYPE, Role.FIELD, exact=True
            )
            self.batch.declare(field, {POSITION: str(position)})
        self.batch.edge(file, table, complete=True)
        for flow in flows_of(dataset):
            start = places.column(file if flow.is_from_file else table, flow.start, exact=True)
            end = places.column(table, flow.end, exact=True) if flow.end else table
            self.batch.edge(start, end, flow.kind, {EXPRESSION: flow.expression})


@dataclass(frozen=True)
class _Field:
    id: str
    column: Column
    properties: Properties
    tags: list[str]


def _tags_in(row: Row) -> list[str]:
    return [tag if isinstance(tag, str) else Row(tag).name("Name") for tag in row.items("Tags")]


def _flatten(row: Row, column_names: dict[str, str]) -> None:
    """Sidra keeps the table's format and the state of incremental loads in other tables."""
    for load in row.items("DeltaLoad", "EntityDeltaLoad", "EntityDeltaLoads"):
        row.absorb(Row(load))
    for field, known in (
        ("TableFormat", _TABLE_FORMATS),
        ("DeltaAttribute", column_names),
        ("AuxiliaryDeltaAttribute", column_names),
    ):
        if (given := row.take(f"Id{field}")) is not None:
            if str(given) not in {*known, *known.values()}:
                raise HeadwaterError(f"Id{field} {quoted(str(given))} names nothing.")
            row.put(field, known.get(str(given), given))


def _refuse(faults: list[str]) -> None:
    if faults:
        raise HeadwaterError(" ".join(faults))
