"""The datasets, scripts and terms of retailer.toml, as a batch."""

import re
from dataclasses import dataclass, field
from typing import Any

from catalog.batch import Batch
from catalog.batch.builder import BatchBuilder
from catalog.vocabulary import DESCRIPTION, SOURCE_CODE, EdgeKind

_COLUMN = re.compile(r"(?P<name>[^:=]+?)(?:: (?P<type>[^=]+?))?(?: = (?P<formula>.+))?")
_REFERENCE = re.compile(r"\b[a-z_]+\.[a-z_0-9]+\b")


def estate_of(plan: dict[str, Any]) -> Batch:
    estate = _Estate(plan["providers"])
    for dataset in plan["datasets"]:
        estate.add_dataset(dataset)
    for dataset in plan["datasets"]:  # afterwards, since a loop reads what is defined later
        estate.add_flows(dataset)
    for term in plan["terms"]:
        estate.add_term(term)
    return estate.builder.build()


@dataclass
class _Estate:
    providers: dict[str, dict[str, Any]]
    builder: BatchBuilder = field(default_factory=BatchBuilder)
    rows: dict[str, int] = field(default_factory=dict)  # by path, dataset or dataset.column
    data_types: dict[str, str] = field(default_factory=dict)

    def place(self, path: str, type_name: str | None = None, **properties: str) -> int:
        if path not in self.rows:
            above, _, name = path.rpartition("/")
            provider = self.providers[path.split("/")[0]]
            self.rows[path] = (
                self.builder.entity(
                    self.place(above),
                    name,
                    type_name or provider["levels"][path.count("/") - 1],
                    properties,
                )
                if above
                else self.builder.provider(name, provider["properties"])
            )
        return self.rows[path]

    def add_dataset(self, dataset: dict[str, Any]) -> None:
        name, kind = dataset["at"].rpartition("/")[2], dataset.get("type", "Table")
        about = {DESCRIPTION: dataset["about"], "owner": dataset["owner"]}
        row = self.rows[name] = self.place(dataset["at"], kind, **about)
        if "domain" in dataset:
            domain = self.place(f"Retail domains/{dataset['domain']}")
            self.builder.edge(row, domain, EdgeKind.PERSPECTIVE)
        for order, (column, data_type, formula) in enumerate(_columns(dataset), 1):
            key = f"{name}.{column}"
            self.data_types[key] = data_type or self.data_types[_REFERENCE.findall(formula)[0]]
            properties = {"COLUMN_TYPE": self.data_types[key], "ORDER": str(order)}
            part = "Report Field" if kind == "Report" else "Column"
            self.rows[key] = self.builder.entity(row, column, part, properties)

    def add_flows(self, dataset: dict[str, Any]) -> None:
        name = dataset["at"].rpartition("/")[2]
        for table in dataset.get("reads", []):
            self.builder.edge(self.rows[table], self.rows[name])
        formulas = {column: formula for column, _, formula in _columns(dataset) if formula}
        script = self._script(dataset, name, formulas) if "script" in dataset else None
        for column, formula in formulas.items():
            target = self.rows[f"{name}.{column}"]
            if script is not None:
                port = self.builder.entity(script, column, "ColumnFlow")
                self.builder.edge(port, target)
                target = port
            plain = _REFERENCE.fullmatch(formula)
            for used in _REFERENCE.findall(formula):
                expression = None if plain else {"EXPRESSION": formula}
                self.builder.edge(self.rows[used], target, EdgeKind.DIRECT, expression)
            for used in _REFERENCE.findall(dataset.get("from", "")):
                self.builder.edge(self.rows[used], target, EdgeKind.FILTER)

    def _script(self, dataset: dict[str, Any], name: str, formulas: dict[str, str]) -> int:
        selected = ",\n".join(f"    {formula} AS {column}" for column, formula in formulas.items())
        verb = f"CREATE VIEW {name} AS" if dataset.get("type") == "View" else f"INSERT INTO {name}"
        code = f"{verb}\nSELECT\n{selected}\nFROM {dataset['from'].strip()};"
        properties = {SOURCE_CODE: code, "owner": "Data platform"}
        return self.place(f"Nightly loads/{dataset['script']}", "SQL Script", **properties)

    def add_term(self, term: dict[str, Any]) -> None:
        row = self.place(f"Retail glossary/Terms/{term['name']}", "Term", description=term["about"])
        for column in term["means"]:
            self.builder.edge(row, self.rows[column], EdgeKind.MAPS_TO)


def _columns(dataset: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Each is written "name: type = formula", where either of the last two may be missing."""
    found = (_COLUMN.fullmatch(column) for column in dataset.get("columns", []))
    return [(match["name"], match["type"], match["formula"]) for match in found if match]
