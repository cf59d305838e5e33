"""Makes a batch of the datasets, scripts and terms in retailer.toml."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from catalog.batch import Batch
from catalog.batch.builder import BatchBuilder
from catalog.vocabulary import DESCRIPTION, OWNER, SOURCE_CODE, EdgeKind

# A column is written "name: type = formula". Either of the last two may be missing.
_COLUMN = re.compile(r"(?P<name>[^:=]+?)(?:: (?P<type>[^=]+?))?(?: = (?P<formula>.+))?")
_COLUMN_REFERENCE = re.compile(r"\b[a-z_]+\.[a-z_0-9]+\b")

Section = dict[str, Any]  # a table of the TOML file


def estate_of(retailer: Section) -> Batch:
    estate = _EstateBuilder(retailer["providers"])
    for dataset in retailer["datasets"]:
        estate.add_dataset(dataset)
    for dataset in retailer["datasets"]:  # afterwards, since a loop reads what is defined later
        estate.add_flows(dataset)
    for term in retailer["terms"]:
        estate.add_term(term)
    return estate.builder.build()


class _Column(NamedTuple):
    name: str
    data_type: str | None
    formula: str


@dataclass
class _EstateBuilder:
    providers: dict[str, Section]
    builder: BatchBuilder = field(default_factory=BatchBuilder)
    rows: dict[str, int] = field(default_factory=dict)  # by path, dataset or dataset.column
    data_types: dict[str, str] = field(default_factory=dict)  # by dataset.column

    def add_dataset(self, dataset: Section) -> None:
        name = _name_of(dataset)
        type_name = dataset.get("type", "Table")
        properties = {DESCRIPTION: dataset["about"], OWNER: dataset["owner"]}
        row = self._row_at(dataset["at"], type_name, properties)
        self.rows[name] = row
        if "domain" in dataset:
            domain = self._row_at(f"Retail domains/{dataset['domain']}")
            self.builder.edge(row, domain, EdgeKind.PERSPECTIVE)
        column_type = "Report Field" if type_name == "Report" else "Column"
        for order, column in enumerate(_columns(dataset), 1):
            key = f"{name}.{column.name}"
            self.data_types[key] = column.data_type or self._type_of_first_input(column.formula)
            properties = {"COLUMN_TYPE": self.data_types[key], "ORDER": str(order)}
            self.rows[key] = self.builder.entity(row, column.name, column_type, properties)

    def add_flows(self, dataset: Section) -> None:
        """Add the edges into a dataset, through the ports of its script if it has one."""
        name = _name_of(dataset)
        for table in dataset.get("reads", []):
            self.builder.edge(self.rows[table], self.rows[name])
        computed = [column for column in _columns(dataset) if column.formula]
        script = self._add_script(dataset, computed) if "script" in dataset else None
        for column in computed:
            target = self.rows[f"{name}.{column.name}"]
            if script is not None:
                port = self.builder.entity(script, column.name, "ColumnFlow")
                self.builder.edge(port, target)
                target = port
            is_copy = _COLUMN_REFERENCE.fullmatch(column.formula)
            properties = None if is_copy else {"EXPRESSION": column.formula}
            for used in _COLUMN_REFERENCE.findall(column.formula):
                self.builder.edge(self.rows[used], target, EdgeKind.DIRECT, properties)
            for used in _COLUMN_REFERENCE.findall(dataset.get("from", "")):
                self.builder.edge(self.rows[used], target, EdgeKind.FILTER)

    def add_term(self, term: Section) -> None:
        path = f"Retail glossary/Terms/{term['name']}"
        row = self._row_at(path, "Term", {DESCRIPTION: term["about"]})
        for column in term["means"]:
            self.builder.edge(row, self.rows[column], EdgeKind.MAPS_TO)

    def _add_script(self, dataset: Section, columns: list[_Column]) -> int:
        name = _name_of(dataset)
        selected = ",\n".join(f"    {column.formula} AS {column.name}" for column in columns)
        verb = f"CREATE VIEW {name} AS" if dataset.get("type") == "View" else f"INSERT INTO {name}"
        code = f"{verb}\nSELECT\n{selected}\nFROM {dataset['from'].strip()};"
        properties = {SOURCE_CODE: code, OWNER: "Data platform"}
        return self._row_at(f"Nightly loads/{dataset['script']}", "SQL Script", properties)

    def _row_at(
        self, path: str, type_name: str | None = None, properties: dict[str, str] | None = None
    ) -> int:
        """The entity at a path, which is added with its ancestors if it is new."""
        if path in self.rows:
            return self.rows[path]
        parent_path, _, name = path.rpartition("/")
        provider = self.providers[path.split("/")[0]]
        if parent_path:
            type_name = type_name or provider["levels"][path.count("/") - 1]
            row = self.builder.entity(self._row_at(parent_path), name, type_name, properties)
        else:
            row = self.builder.provider(name, provider["properties"])
        self.rows[path] = row
        return row

    def _type_of_first_input(self, formula: str) -> str:
        return self.data_types[_COLUMN_REFERENCE.findall(formula)[0]]


def _name_of(dataset: Section) -> str:
    name: str = dataset["at"].rpartition("/")[2]
    return name


def _columns(dataset: Section) -> list[_Column]:
    matches = (_COLUMN.fullmatch(text) for text in dataset.get("columns", []))
    return [_Column(each["name"], each["type"], each["formula"] or "") for each in matches if each]
