"""What differs between SQL dialects, beyond their grammar."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect, Dialects, NormalizationStrategy

from catalog.errors import HeadwaterError, quoted

_SPELLINGS = {
    "postgresql": "postgres",
    "pg": "postgres",
    "mssql": "tsql",
    "sqlserver": "tsql",
    "mariadb": "mysql",
    "sparksql": "spark",
    "plsql": "oracle",
    "ansi": "",
}
_TITLES = {
    "": "SQL",
    "postgres": "PostgreSQL",
    "tsql": "SQL Server",
    "mysql": "MySQL",
    "bigquery": "BigQuery",
    "duckdb": "DuckDB",
    "sqlite": "SQLite",
    "clickhouse": "ClickHouse",
}
_DEFAULT_SCHEMAS = {
    "postgres": "public",
    "redshift": "public",
    "snowflake": "PUBLIC",
    "tsql": "dbo",
    "duckdb": "main",
    "spark": "default",
    "databricks": "default",
    "hive": "default",
}
_TELLTALES = {
    "tsql": r"^\s*GO\s*$|\[dbo\]|\bNVARCHAR\s*\(\s*MAX"
    r"|\bSELECT\s+TOP\b|\bCREATE\s+OR\s+ALTER\b|\bdbo\.",
    "oracle": r"\bN?VARCHAR2\b|\bFROM\s+DUAL\b|\bCONNECT\s+BY\b",
    "snowflake": r"\bLATERAL\s+FLATTEN\b|\bTIMESTAMP_[NL]TZ\b|\bTRANSIENT\s+TABLE\b",
    "bigquery": r"\b(INT|FLOAT)64\b|`[\w-]+\.\w+\.\w+`",
    "spark": r"\bUSING\s+(DELTA|PARQUET|ORC)\b|\bLATERAL\s+VIEW\b|\bINSERT\s+OVERWRITE\b",
    "mysql": r"\bENGINE\s*=\s*(InnoDB|MyISAM)|\bAUTO_INCREMENT\b|\b(TABLE|VIEW|FROM)\s+`",
}
_USUAL = "postgres"


@dataclass(frozen=True, slots=True)
class Name:
    text: str  # as the database would keep it
    key: str  # equal for two names exactly if the database takes them for one
    is_exact: bool = False  # quoted, where that makes letter case matter


Qualified = tuple[Name, ...]
Named = TypeVar("Named")


def is_alike(one: Name, other: Name) -> bool:
    """Equal but for letter case, where no quotes insist on it."""
    is_loose = not (one.is_exact or other.is_exact)
    return one.key == other.key or (is_loose and one.text.casefold() == other.text.casefold())


def pick_named(name: Name, candidates: Iterable[tuple[Name, Named]]) -> Named | None:
    fitting = [candidate for other, candidate in candidates if is_alike(name, other)]
    return fitting[0] if len(fitting) == 1 else None


@dataclass(frozen=True)
class Rules:
    name: str
    dialect: Dialect

    @property
    def title(self) -> str:
        return title_of(self.name)

    @property
    def default_schema(self) -> str:
        return _DEFAULT_SCHEMAS.get(self.name, "")

    def name_of(self, node: exp.Expr) -> Name:
        """Of an identifier, or of the column or definition that it names."""
        while isinstance(node, exp.Column | exp.ColumnDef | exp.Ordered):
            node = node.this
        is_temporary = node.args.get("temporary") or node.args.get("global_")
        mark = "#" if is_temporary or isinstance(node, exp.Parameter) else ""
        is_quoted = bool(node.args.get("quoted")) or node.is_string
        return self.spelled(mark + node.name, is_quoted=is_quoted)

    def parts_of(self, node: exp.Table | exp.Column) -> Qualified:
        return tuple(self.name_of(part) for part in node.parts if part.name)

    def spelled(self, text: str, *, is_quoted: bool = False) -> Name:
        strategy = self.dialect.normalization_strategy
        if strategy not in (NormalizationStrategy.LOWERCASE, NormalizationStrategy.UPPERCASE):
            return Name(text, text.casefold())
        if not is_quoted:
            text = text.upper() if strategy == NormalizationStrategy.UPPERCASE else text.lower()
        return Name(text, text, is_quoted)

    def stored(self, text: str) -> Name:
        """A name that a catalog gave, and no SQL."""
        return Name(text, self.spelled(text, is_quoted=True).key)


def title_of(name: str) -> str:
    return _TITLES.get(name, name.capitalize())


def dialect_names() -> list[str]:
    return sorted(filter(None, (dialect.value for dialect in Dialects)))


def known_dialect(name: str) -> str | None:
    plain = re.sub(r"[\W_]", "", name.lower())
    plain = _SPELLINGS.get(plain, plain)
    return plain if plain in ("", *dialect_names()) else None


@cache
def rules_of(name: str) -> Rules:
    if (known := known_dialect(name)) is None:
        raise HeadwaterError(
            f"There is no dialect {quoted(name)}. Use {', '.join(dialect_names())}."
        )
    return Rules(known, Dialect.get_or_raise(known))


def guess_dialect(texts: list[str], usual: str | None = None) -> str:
    sample = "\n".join(text[:20_000] for text in texts[:200])
    sample = re.sub(r"--.*|'[^'\n]*'", "", sample)
    signs = {name: len(re.findall(sign, sample, re.I | re.M)) for name, sign in _TELLTALES.items()}
    best = max(signs, key=signs.__getitem__)
    return best if signs[best] else usual or _USUAL
