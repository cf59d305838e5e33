"""What happens to one column's value on its way in, step by step, as Spark SQL."""

from catalog.lake.settings import Column, Dataset
from catalog.lake.spark_syntax import date_pattern, expression, hive_type
from lineage.lake.literals import literal, name
from lineage.lake.tables import longest

_EDGE_SPACE = literal(r"^[\s\u00A0]+|[\s\u00A0]+\z")
_IN_QUOTES = literal(r"""(?s)^(["'])(.*)\1\z""")
_ZERO_FRACTION = literal(r"\.0+\s*\z")


def cleaned(dataset: Dataset, column: Column) -> str:
    given, value = column.settings, name(column.name)
    if given.need_trim:
        value = f"regexp_replace({value}, {_EDGE_SPACE}, '')"
    if given.remove_quotes:
        value = f"regexp_replace({value}, {_IN_QUOTES}, '$2')"
    if given.remove_quotes and given.need_trim:
        value = f"regexp_replace({value}, {_EDGE_SPACE}, '')"
    if dataset.settings.null_text:
        value = f"nullif({value}, {literal(dataset.settings.null_text)})"
    if given.replaced_text:
        value = (
            f"replace({value}, {literal(given.replaced_text)}, {literal(given.replacement_text)})"
        )
    return f"nullif({value}, '')" if given.treat_empty_as_null else value


def formatted(column: Column) -> str:
    """The first format that fits decides. One with nothing to match fits whatever is left."""
    value, branches, otherwise = name(column.name), [], []
    for rule in column.settings.formats:
        result = rule.expression and f"CAST({expression(rule.expression).sql} AS STRING)"
        if result and rule.source_value is not None:
            fits = f"coalesce({value}, '')" if not rule.source_value else value
            branches.append(f"WHEN {fits} = {literal(rule.source_value)} THEN {result}")
        if result and rule.reg_exp:
            pattern = literal(rule.reg_exp)
            replaced = f"regexp_replace({value}, {pattern}, {result})"
            branches.append(f"WHEN {value} RLIKE {pattern} THEN {replaced}")
        if result and rule.source_value is None and not rule.reg_exp:
            otherwise.append(result)
        if rule.lookup_expression:
            otherwise.insert(0, f"CAST({expression(rule.lookup_expression).sql} AS STRING)")
    rest = next(iter(otherwise), value)
    return f"CASE {' '.join(branches)} ELSE {rest} END" if branches else rest


def typed(column: Column, *, is_text: bool = True) -> str:
    """Null where it cannot be converted."""
    given, value = column.settings, name(column.name)
    kind, special = hive_type(given.hive_type), given.special_format
    if pattern := date_pattern(special, kind):
        value = f"try_to_timestamp({value}, {literal(pattern)})"
    elif special and not expression(special).is_condition:
        value = expression(special).sql
    elif kind.is_nested and is_text:
        return f"from_json({value}, {literal(kind.sql)})"
    elif kind.is_whole:
        value = f"regexp_replace({value}, {_ZERO_FRACTION}, '')"
    elif kind.sql == "STRING":
        return value
    return f"try_cast({value} AS {kind.sql})"


def checks(column: Column, was_given: str) -> list[tuple[str, str]]:
    """Each condition that rejects a row, with its message. `was_given`: before it was typed."""
    given, value = column.settings, name(column.name)
    kind, found = hive_type(given.hive_type), []
    if given.validation_text:
        rule = expression(given.validation_text).sql
        is_unreadable = f"{was_given} AND {value} IS NULL"
        found.append((f"NOT coalesce({rule}, NOT ({is_unreadable}))", "fails its validation"))
    else:
        if kind.sql != "STRING" or given.special_format:
            found.append((f"{was_given} AND {value} IS NULL", f"is no {kind.sql}"))
        if most := longest(column):
            found.append((f"length({value}) > {most}", f"is longer than {most}"))
        if not given.is_nullable and not given.is_primary_key:
            found.append((f"NOT {was_given}", "is null"))
        special = given.special_format * column.is_in_file
        if special and not date_pattern(special, kind) and expression(special).is_condition:
            found.append((f"NOT {expression(special).sql}", "fails its SpecialFormat"))
    if given.is_primary_key:
        found.append((f"NOT {was_given}", "is null"))
    return [(condition, f"{column.name} {message}") for condition, message in found]
