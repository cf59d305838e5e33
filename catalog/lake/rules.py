"""Settings that cannot work, or that contradict each other. Each fault names its field."""

import codecs
import json
import re
from collections.abc import Callable, Iterator, Sequence

from catalog.errors import HeadwaterError, quoted
from catalog.lake.patterns import check_java_pattern, compiled
from catalog.lake.settings import Column, Dataset, DatasetSettings, ProviderSettings
from catalog.lake.spark_syntax import date_pattern, expression, hive_type, view_query

OWN_PREFIX = "_hw_"  # of the load's working columns
SECRETS = ("encryptionkey", "encryptioninitializationvector")
SYSTEM_COLUMNS = {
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

Rule = tuple[object, str]  # whether it is broken, and what to say then


def system_value(column: Column) -> str | None:
    return SYSTEM_COLUMNS.get(column.name.casefold().replace("_", ""))


def provider_faults(settings: ProviderSettings) -> list[str]:
    is_unfit = _UNFIT_FOR_A_TABLE.search(settings.database_name)
    return ["DatabaseName may hold no white space and none of ,;{}()."] if is_unfit else []


def faults_of(dataset: Dataset) -> list[str]:
    found = _broken(_dataset_rules(dataset))
    for column in dataset.columns:
        found += [f"Column {quoted(column.name)}: {fault}" for fault in _of_column(dataset, column)]
    return found


def overlap(one: DatasetSettings, other: DatasetSettings) -> bool:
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


def _broken(rules: Iterator[Rule]) -> list[str]:
    return [message for is_broken, message in rules if is_broken]


def _reads(field: str, read: Callable[[str], object], text: str | None) -> Rule:
    try:
        if text:
            read(text)
    except HeadwaterError as error:
        return True, f"{field} {error}"
    return False, ""


def _known_encoding(name: str) -> None:
    try:
        codecs.lookup(name)
    except (LookupError, ValueError):
        raise HeadwaterError(f"{quoted(name)} is not known.") from None


def _dataset_rules(dataset: Dataset) -> Iterator[Rule]:
    given, columns = dataset.settings, dataset.columns
    yield len(dataset.name) > 256, "Name may have at most 256 characters."
    yield _reads("RegularExpression", compiled, given.regular_expression)
    yield _reads("ViewDefinition", view_query, given.view_definition)
    yield _reads("Encoding", _known_encoding, given.encoding)
    yield given.start_valid_date > given.end_valid_date, "EndValidDate is before StartValidDate."
    yield (
        _UNFIT_FOR_A_TABLE.search(given.table_name),
        "TableName may hold no white space and none of ,;{}().",
    )
    yield given.is_merged and not dataset.keys, "IsMerged needs a column with IsPrimaryKey."
    yield (
        given.view_definition and (given.regular_expression or given.is_merged),
        "ViewDefinition makes it a view, which has no RegularExpression and no IsMerged.",
    )
    yield (
        len(given.row_delimiter) > 1 and given.row_delimiter != "\r\n",
        "RowDelimiter must be one character, or \\r\\n.",
    )
    yield (
        set(given.field_delimiter) & {*given.row_delimiter, "\r", "\n", "\0"},
        "FieldDelimiter may not hold RowDelimiter, a line break or NUL.",
    )
    yield (
        columns and all(column.settings.is_partition_column for column in columns),
        "IsPartitionColumn cannot be set on every column.",
    )
    yield (
        any(f'"{name}"' in json.dumps(given.additional_properties).casefold() for name in SECRETS),
        "AdditionalProperties may hold no key. Name one in EncryptionKeyReference.",
    )
    for field, name in (
        ("DeltaAttribute", given.delta_attribute),
        ("AuxiliaryDeltaAttribute", given.auxiliary_delta_attribute),
    ):
        yield name and not dataset.column(name), f"{field} {quoted(name)} is none of its columns."
    in_file = dataset.file_columns
    yield _repeated("Name", [column.name.casefold() for column in columns])
    if given.format == "csv":
        yield _repeated(
            "Order", [c.settings.order for c in in_file if c.settings.order is not None]
        )


def _repeated(field: str, values: Sequence[object]) -> Rule:
    twice = [value for value in values if values.count(value) > 1]
    return twice, f"Two columns have the {field} {quoted(str(twice[0]))}." if twice else ""


def _of_column(dataset: Dataset, column: Column) -> list[str]:
    is_broken, message = _reads("HiveType", hive_type, column.settings.hive_type)
    if is_broken:
        return [message]
    return _broken(_column_rules(column)) + _broken(_expression_rules(dataset, column))


def _column_rules(column: Column) -> Iterator[Rule]:
    given, kind = column.settings, hive_type(column.settings.hive_type)
    yield len(column.name) > 150, "Name may have at most 150 characters."
    yield column.name.casefold().startswith(OWN_PREFIX), f"Name may not start with {OWN_PREFIX}."
    yield (
        "${" in column.name or "${" in given.source_name,
        "Name and SourceName may not hold ${, which Spark replaces even in quotes.",
    )
    yield given.max_len > 0 and kind.sql != "STRING", "MaxLen is only for the HiveType STRING."
    yield (
        given.sql_type and not _SQL_TYPE.fullmatch(given.sql_type),
        f"SQLType {quoted(given.sql_type)} is not a type such as nvarchar(50).",
    )
    yield (
        max(len(given.replaced_text), len(given.replacement_text)) > _LONGEST_REPLACEMENT,
        f"ReplacedText and ReplacementText may have at most {_LONGEST_REPLACEMENT} characters.",
    )
    yield given.replacement_text and not given.replaced_text, "ReplacementText needs ReplacedText."
    yield (
        given.is_partition_column and (given.is_encrypted or kind.is_nested),
        "IsPartitionColumn goes with neither IsEncrypted nor a nested HiveType.",
    )
    if not (column.is_in_file or column.calculation or system_value(column)):
        yield not given.is_metadata, "IsCalculated needs its expression in SpecialFormat."
        yield (
            given.is_metadata and not given.is_nullable,
            "IsMetadata needs an expression in SpecialFormat, or IsNullable.",
        )
    for rule in given.formats:
        yield _reads("RegExp", check_java_pattern, rule.reg_exp)
        yield (
            not (rule.expression or rule.lookup_expression),
            "Each of Formats needs an HQLExpression or a LookupExpression.",
        )
    yield (
        sum(bool(rule.lookup_expression) for rule in given.formats) > 1,
        "Only one of Formats may have a LookupExpression.",
    )


def value_expressions(column: Column) -> dict[str, list[str]]:
    """Those that have a say in its value, by field."""
    given = column.settings
    if not column.is_in_file:
        return {"SpecialFormat": [column.calculation] if column.calculation else []}
    special = given.special_format
    is_sql = special and not date_pattern(special, hive_type(given.hive_type))
    return {
        "SpecialFormat": [special] if is_sql else [],
        "HQLExpression": [rule.expression for rule in given.formats if rule.expression],
        "LookupExpression": [r.lookup_expression for r in given.formats if r.lookup_expression],
    }


def _expression_rules(dataset: Dataset, column: Column) -> Iterator[Rule]:
    earlier = [] if column.is_in_file else dataset.columns[: dataset.columns.index(column)]
    check = [column.settings.validation_text] if column.settings.validation_text else []
    for field, texts in (value_expressions(column) | {"ValidationText": check}).items():
        for text in texts:
            is_broken, message = _reads(field, expression, text)
            yield is_broken, message
            for name in () if is_broken else expression(text).columns:
                used = dataset.column(name)
                yield not used, f"{field} names {quoted(name)}, which is none of the columns."
                yield (
                    used and texts is not check and not (used.is_in_file or used in earlier),
                    f"{field} uses {quoted(name)} before that is calculated.",
                )
