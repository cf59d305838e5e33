"""The query that turns a file's rows into the table's, each with the checks that it fails."""

from dataclasses import dataclass
from datetime import date

from catalog.lake.rules import OWN_PREFIX, system_value
from catalog.lake.settings import Column, Dataset
from catalog.lake.spark_syntax import expression, hive_type
from lineage.lake.column_steps import checks, cleaned, formatted, typed
from lineage.lake.literals import lines, literal, name
from lineage.lake.raw_file import MALFORMED, ROW, is_passed_as_it_is

FAULTS, CELLS = f"{OWN_PREFIX}faults", f"{OWN_PREFIX}cells"


@dataclass(frozen=True)
class Delivery:
    name: str
    date: date
    id: int | None


class _Steps:
    """A chain of CTEs. Each passes on every column of the one before, changed or not."""

    def __init__(self, query: str, columns: list[str]) -> None:
        self._columns, self._queries = columns, {f"{OWN_PREFIX}read": query}

    def add(self, title: str, values: dict[str, str]) -> None:
        changed = {column: value for column, value in values.items() if value != column}
        if changed:
            self._columns = list(dict.fromkeys([*self._columns, *changed]))
            self._queries[OWN_PREFIX + title] = self._select(self._columns, changed)

    def ending_in(self, values: dict[str, str]) -> str:
        chain = ",\n".join(f"{title} AS (\n{query}\n)" for title, query in self._queries.items())
        return f"WITH {chain}\n{self._select(list(values), values)}"

    def _select(self, columns: list[str], values: dict[str, str]) -> str:
        chosen = (c if values.get(c, c) == c else f"{values[c]} AS {c}" for c in columns)
        return f"SELECT{lines(chosen)}FROM {list(self._queries)[-1]}"


def staged_rows(dataset: Dataset, file_query: str, delivery: Delivery) -> str:
    in_file = {name(column.name): column for column in dataset.file_columns}
    texts = {key: c for key, c in in_file.items() if not is_passed_as_it_is(dataset, c)}
    given = {c.name: f"{OWN_PREFIX}given_{place}" for place, c in enumerate(dataset.columns)}
    steps = _Steps(file_query, [*in_file, MALFORMED, ROW])
    steps.add(
        "cleaned", {k: cleaned(dataset, c) for k, c in texts.items()} | {CELLS: _cells(dataset)}
    )
    steps.add("formatted", {key: formatted(column) for key, column in texts.items()})
    steps.add(
        "typed",
        {key: typed(column, is_text=key in texts) for key, column in in_file.items()}
        | {given[column.name]: f"{key} IS NOT NULL" for key, column in in_file.items()},
    )
    for place, column in enumerate(dataset.columns):
        if not column.is_in_file:
            value, kind = _calculation(column, delivery), hive_type(column.settings.hive_type)
            made = {name(column.name): f"try_cast({value} AS {kind.sql})"}
            steps.add(f"calculated_{place}", made | {given[column.name]: f"{value} IS NOT NULL"})
    failures = [(f"{MALFORMED} IS NOT NULL", "the row has too many or too few cells")]
    failures += [
        check for column in dataset.columns for check in checks(column, given[column.name])
    ]
    cases = (f"  CASE WHEN {test} THEN {literal(message)} END" for test, message in failures)
    steps.add("checked", {FAULTS: f"concat_ws('. ',{lines(cases)}  )"})
    if dataset.settings.is_merged:
        key = ", ".join([*(name(column.name) for column in dataset.keys), FAULTS])
        is_repeat = f"{FAULTS} = '' AND row_number() OVER (PARTITION BY {key} ORDER BY {ROW}) > 1"
        steps.add("keyed", {FAULTS: f"if({is_repeat}, 'an earlier row has this key', {FAULTS})"})
    stored = {name(c.name): _encrypted(dataset, c, name(c.name)) for c in dataset.columns}
    rejected_cells = f"if({FAULTS} = '', NULL, {CELLS})"
    return steps.ending_in(stored | {ROW: ROW, FAULTS: FAULTS, CELLS: rejected_cells})


def _calculation(column: Column, delivery: Delivery) -> str:
    if column.calculation:
        return expression(column.calculation).sql
    return {
        "time": "current_timestamp()",
        "date": f"DATE '{delivery.date.isoformat()}'",
        "id": str(delivery.id or 0),
        "name": literal(delivery.name),
        "false": "false",
    }.get(system_value(column) or "", "NULL")


def _cells(dataset: Dataset) -> str:
    """The row as it came, in JSON, for the errors table. What is encrypted stays so there."""
    pairs = (
        f"{literal(c.name)}, {_encrypted(dataset, c, name(c.name))}" for c in dataset.file_columns
    )
    cells = f"to_json(named_struct({', '.join(pairs)}))"
    if any(column.settings.is_encrypted for column in dataset.columns):
        # In a malformed row, a secret may have slipped into any cell.
        return f"if({MALFORMED} IS NULL, {cells}, base64({_sealed(dataset, MALFORMED)}))"
    return f"coalesce({MALFORMED}, {cells})"


def _key(dataset: Dataset) -> str:
    return f"unbase64('${{{dataset.settings.encryption_key_reference}}}')"


def _sealed(dataset: Dataset, value: str) -> str:
    return f"aes_encrypt({value}, {_key(dataset)}, 'GCM')"


def _encrypted(dataset: Dataset, column: Column, value: str) -> str:
    if not column.settings.is_encrypted:
        return value
    is_bytes = hive_type(column.settings.hive_type).sql == "BINARY"
    return _sealed(dataset, value if is_bytes else f"CAST({value} AS STRING)")


def decrypted(dataset: Dataset, column: Column, value: str) -> str:
    return (
        f"aes_decrypt({value}, {_key(dataset)}, 'GCM')" if column.settings.is_encrypted else value
    )
