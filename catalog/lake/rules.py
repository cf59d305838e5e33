"""Finds lake settings that cannot work, or that contradict each other.

Each fault is a sentence that names the setting at fault.
"""

import codecs
import json
import re
from collections.abc import Callable, Iterator, Sequence

from catalog.errors import HeadwaterError, quoted
from catalog.lake.patterns import check_java_pattern, compile_pattern
from catalog.lake.settings import Column, Dataset, FileSettings, ProviderSettings
from catalog.lake.spark_syntax import date_pattern, parse_expression, parse_hive_type, view_query

OWN_PREFIX = "_hw_"  # of the load's working columns
SECRET_NAMES = ("encryptionkey", "encryptioninitializationvector")
_SYSTEM_COLUMNS = {
    "loaddate": "time",
    "filedate": "date",
    "assetdate": "date",
    "idsourceitem": "id",
    "assetid": "id",
    "assetname": "name",
    "filename": "name",
    "haserrors": "false",
}
_UNFIT_FOR_A_TABLE = re.compile(r"[\s,;{}()]")
_SQL_TYPE = re.compile(
    r"(?i)[a-z][a-z0-9]*( precision)? ?(\( ?(max|[0-9]+( ?, ?[0-9]+)?) ?\))?( (not )?null)?"
)
_LONGEST_REPLACEMENT = 5


def system_value(column: Column) -> str | None:
    """What the load itself puts in a column of this name: time, date, id, name or false."""
    return _SYSTEM_COLUMNS.get(column.name.casefold().replace("_", ""))


def value_expressions(column: Column) -> dict[str, list[str]]:
    """The expressions that have a say in the column's value, by the name of their setting."""
    settings = column.settings
    if not column.is_in_file:
        return {"SpecialFormat": [column.calculation] if column.calculation else []}
    special = settings.special_format
    is_sql = special and not date_pattern(special, parse_hive_type(settings.hive_type))
    return {
        "SpecialFormat": [special] if is_sql else [],
        "HQLExpression": [rule.expression for rule in settings.formats if rule.expression],
        "LookupExpression": [
            rule.lookup_expression for rule in settings.formats if rule.lookup_expression
        ],
    }


def provider_faults(settings: ProviderSettings) -> list[str]:
    if _UNFIT_FOR_A_TABLE.search(settings.database_name):
        return ["DatabaseName may hold no white space and none of ,;{}()."]
    return []


def dataset_faults(dataset: Dataset) -> list[str]:
    """The faults of a dataset's own settings, and then those of each of its columns."""
    faults = list(_dataset_faults(dataset))
    for column in dataset.columns:
        prefix = f"Column {quoted(column.name)}: "
        faults += [prefix + fault for fault in _column_faults(dataset, column)]
    return faults


def take_same_files(one: FileSettings, other: FileSettings) -> bool:
    """Whether two datasets would take the same files on some day."""
    return (
        one.regular_expression == other.regular_expression != ""
        and one.start_valid_date <= other.end_valid_date
        and other.start_valid_date <= one.end_valid_date
    )


def overlap_fault(other: str) -> str:
    return (
        f"StartValidDate and EndValidDate overlap with those of {other}, which has the same "
        "RegularExpression. Both dates count as valid days."
    )


def _dataset_faults(dataset: Dataset) -> Iterator[str]:
    settings = dataset.settings
    columns = dataset.columns
    if len(dataset.name) > 256:
        yield "Name may have at most 256 characters."
    yield from _syntax_faults("RegularExpression", compile_pattern, settings.regular_expression)
    yield from _syntax_faults("ViewDefinition", view_query, settings.view_definition)
    yield from _syntax_faults("Encoding", _check_encoding, settings.encoding)
    if settings.start_valid_date > settings.end_valid_date:
        yield "EndValidDate is before StartValidDate."
    if _UNFIT_FOR_A_TABLE.search(settings.table_name):
        yield "TableName may hold no white space and none of ,;{}()."
    if settings.is_merged and not dataset.keys:
        yield "IsMerged needs a column with IsPrimaryKey."
    if settings.view_definition and (settings.regular_expression or settings.is_merged):
        yield "ViewDefinition makes it a view, which has no RegularExpression and no IsMerged."
    if len(settings.row_delimiter) > 1 and settings.row_delimiter != "\r\n":
        yield "RowDelimiter must be one character, or \\r\\n."
    if set(settings.field_delimiter) & {*settings.row_delimiter, "\r", "\n", "\0"}:
        yield "FieldDelimiter may not hold RowDelimiter, a line break or NUL."
    if columns and all(column.settings.is_partition_column for column in columns):
        yield "IsPartitionColumn cannot be set on every column."
    additional = json.dumps(settings.additional_properties).casefold()
    if any(f'"{name}"' in additional for name in SECRET_NAMES):
        yield "AdditionalProperties may hold no key. Name one in EncryptionKeyReference."
    for setting, name in (
        ("DeltaAttribute", settings.delta_attribute),
        ("AuxiliaryDeltaAttribute", settings.auxiliary_delta_attribute),
    ):
        if name and not dataset.column(name):
            yield f"{setting} {quoted(name)} is none of its columns."
    yield from _repeat_faults("Name", [column.name.casefold() for column in columns])
    if settings.format == "csv":
        orders = [column.settings.order for column in dataset.file_columns]
        yield from _repeat_faults("Order", [order for order in orders if order is not None])


def _column_faults(dataset: Dataset, column: Column) -> Iterator[str]:
    settings = column.settings
    if faults := _syntax_faults("HiveType", parse_hive_type, settings.hive_type):
        yield from faults
        return  # the other rules need the type
    hive_type = parse_hive_type(settings.hive_type)
    if len(column.name) > 150:
        yield "Name may have at most 150 characters."
    if column.name.casefold().startswith(OWN_PREFIX):
        yield f"Name may not start with {OWN_PREFIX}."
    if "${" in column.name or "${" in settings.source_name:
        yield "Name and SourceName may not hold ${, which Spark replaces even in quotes."
    if settings.max_len > 0 and hive_type.sql != "STRING":
        yield "MaxLen is only for the HiveType STRING."
    if settings.sql_type and not _SQL_TYPE.fullmatch(settings.sql_type):
        yield f"SQLType {quoted(settings.sql_type)} is not a type such as nvarchar(50)."
    if max(len(settings.replaced_text), len(settings.replacement_text)) > _LONGEST_REPLACEMENT:
        yield (
            f"ReplacedText and ReplacementText may have at most {_LONGEST_REPLACEMENT} characters."
        )
    if settings.replacement_text and not settings.replaced_text:
        yield "ReplacementText needs ReplacedText."
    if settings.is_partition_column and (settings.is_encrypted or hive_type.is_nested):
        yield "IsPartitionColumn goes with neither IsEncrypted nor a nested HiveType."
    if not (column.is_in_file or column.calculation or system_value(column)):
        if not settings.is_metadata:
            yield "IsCalculated needs its expression in SpecialFormat."
        elif not settings.is_nullable:
            yield "IsMetadata needs an expression in SpecialFormat, or IsNullable."
    yield from _format_faults(column)
    yield from _expression_faults(dataset, column)


def _format_faults(column: Column) -> Iterator[str]:
    formats = column.settings.formats
    for rule in formats:
        yield from _syntax_faults("RegExp", check_java_pattern, rule.reg_exp)
        if not (rule.expression or rule.lookup_expression):
            yield "Each of Formats needs an HQLExpression or a LookupExpression."
    if len([rule for rule in formats if rule.lookup_expression]) > 1:
        yield "Only one of Formats may have a LookupExpression."


def _expression_faults(dataset: Dataset, column: Column) -> Iterator[str]:
    earlier = [] if column.is_in_file else dataset.columns[: dataset.columns.index(column)]
    for setting, texts in value_expressions(column).items():
        for text in texts:
            yield from _reference_faults(dataset, setting, text, calculated=earlier)
    if text := column.settings.validation_text:
        # A row is validated once all its columns have been calculated.
        yield from _reference_faults(dataset, "ValidationText", text, calculated=dataset.columns)


def _reference_faults(
    dataset: Dataset, setting: str, expression: str, calculated: list[Column]
) -> Iterator[str]:
    """The faults of an expression, which may use the file's columns and the `calculated` ones."""
    if faults := _syntax_faults(setting, parse_expression, expression):
        yield from faults
        return
    for name in parse_expression(expression).columns:
        used = dataset.column(name)
        if used is None:
            yield f"{setting} names {quoted(name)}, which is none of the columns."
        elif not (used.is_in_file or used in calculated):
            yield f"{setting} uses {quoted(name)} before that is calculated."


def _syntax_faults(setting: str, parse: Callable[[str], object], text: str | None) -> list[str]:
    """The fault of a setting that is given and cannot be parsed."""
    try:
        if text:
            parse(text)
    except HeadwaterError as error:
        return [f"{setting} {error}"]
    return []


def _repeat_faults(setting: str, values: Sequence[object]) -> list[str]:
    for value in values:
        if values.count(value) > 1:
            return [f"Two columns have the {setting} {quoted(str(value))}."]
    return []


def _check_encoding(name: str) -> None:
    try:
        codecs.lookup(name)
    except (LookupError, ValueError):
        raise HeadwaterError(f"{quoted(name)} is not known.") from None
