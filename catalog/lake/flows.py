"""The column lineage that a dataset's settings imply: from its file to its table."""

from dataclasses import dataclass

from catalog.lake.rules import value_expressions
from catalog.lake.settings import Column, Dataset
from catalog.lake.spark_syntax import expression
from catalog.vocabulary import EdgeKind

FILE_TYPE, FILE_COLUMN_TYPE = "File", "Column"


@dataclass(frozen=True)
class Flow:
    start: str
    is_from_file: bool  # else from a column of the table
    end: str | None  # none for the table as a whole
    kind: EdgeKind = EdgeKind.DIRECT
    expression: str = ""


def file_name_of(dataset_name: str) -> str:
    """The sibling that stands for all of its delivered files."""
    return f"{dataset_name} (file)"


def has_file(dataset: Dataset) -> bool:
    return bool(dataset.file_columns) and not dataset.settings.view_definition


def flows_of(dataset: Dataset) -> list[Flow]:
    if not has_file(dataset):
        return []
    flows = [flow for column in dataset.columns for flow in _values_of(dataset, column)]
    deciding = (used for column in dataset.columns for used in _deciders(dataset, column))
    flows += [Flow(c.name_in_file, True, None, EdgeKind.FILTER) for c in deciding if c.is_in_file]
    return list(dict.fromkeys(flows))


def _used(dataset: Dataset, text: str) -> list[Column]:
    return list(filter(None, map(dataset.column, expression(text).columns if text else ())))


def _values_of(dataset: Dataset, column: Column) -> list[Flow]:
    texts = [text for texts in value_expressions(column).values() for text in texts]
    if not column.is_in_file:
        used = _used(dataset, column.calculation)
        return [Flow(c.name, False, column.name, expression=column.calculation) for c in used]
    said = "aes_encrypt(…)" if column.settings.is_encrypted else "; ".join(texts)
    used = [column, *(other for text in texts for other in _used(dataset, text))]
    return [Flow(c.name_in_file, True, column.name, expression=said) for c in used]


def _deciders(dataset: Dataset, column: Column) -> list[Column]:
    """What the user's own rules test to keep or reject a row."""
    is_key = dataset.settings.is_merged and column.settings.is_primary_key
    return [*[column] * is_key, *_used(dataset, column.settings.validation_text)]
