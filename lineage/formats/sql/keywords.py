"""The words of SQL itself, which the audit must not take for names."""

from functools import cache

from lineage.formats.sql.dialects import DialectRules

# Words that sqlglot's parser knows by their text alone, and its tokenizer does not.
_SOFT_KEYWORDS = """
    absent action add after algorithm always apply array at before binary both breadth by bytes
    cascade century character charset check checksum column columns comment conflict constraint
    content current cycle data day days decade default deferrable deferred definer deleted depth do
    document dow doy dual duplicate dy dynamic element empty encoding engine epoch error exclude
    excluded first following force format generated global group groups hash hour hours identity if
    ignore include index initially input inserted invoker iso_week isodow isoyear key keys last
    leading level limit local location locked loop matched materialized max maxrecursion measures
    microsecond millisecond minute minutes mode month months name new next no nocycle nolock
    nologging nothing nowait nulls object of off old only option options order ordinality others
    output overriding owner passing path percent placing policy position preceding precision prior
    quarter range read recompile repeatable respect restrict return returning role row rownum rows
    sample schemabinding search second seconds security sequence session sets share siblings skip
    source sql start static stored sysdate system system_time systimestamp target ties time to
    trailing type unbounded unknown user value varying version virtual wait week weekday within
    without work wrapper write xml year years zone
"""
# Functions whose strings are data, though sqlglot does not know them. Most are prefixes.
DATA_FUNCTIONS = (
    "json", "xmlelement", "xmlattr", "xpath", "regexp", "array", "string_", "quote_", "format",
    "to_reg", "hstore", "object_", "named_struct", "map", "current_setting", "set_config",
    "nextval", "currval", "setval", "pg_", "has_", "col_length", "columnproperty", "objectproperty",
    "indexproperty", "schema_id", "db_id", "type_id", "ident_", "quotename", "sys_context",
    "raise", "put_line", "setweight", "ts_", "enum", "date", "time", "btrim", "strpos", "patindex",
    "serverproperty", "root", "raw",
)  # fmt: skip


@cache
def keywords_of(rules: DialectRules) -> frozenset[str]:
    """A dialect's keywords and names of types, in small letters."""
    phrases = [*rules.dialect.tokenizer_class.KEYWORDS, _SOFT_KEYWORDS]
    return frozenset(word for phrase in phrases for word in phrase.lower().split())


@cache
def built_in_functions_of(rules: DialectRules) -> frozenset[str]:
    parser = rules.dialect.parser_class
    return frozenset(name.lower() for name in [*parser.FUNCTIONS, *parser.FUNCTION_PARSERS])
