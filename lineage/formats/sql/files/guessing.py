"""Tells a dialect from syntax that only it has."""

import re
from collections import Counter

_SAMPLED_FILES = 200
_SAMPLED_CHARACTERS = 20_000  # of each file
# Each sign counts once in a file. They are matched against text in small letters.
_SIGNS = {
    "tsql": (
        r"\n[ \t]*go[ \t]*\n", r"\[dbo\]|dbo\.", r"varchar\]?\s*\(\s*max", r"select\s+top\b",
        r"create\s+or\s+alter\s", r"declare\s+@", r"\n:(?:setvar|r)\s",
        r"exec(?:ute)?\s+(?:sys\.)?sp_",
        r"datetime2\b|uniqueidentifier\b|nonclustered\b", r"set\s+(?:nocount|ansi_nulls)\s",
        r"\]\.\[", r"\(\s*nolock\s*\)",
    ),
    "oracle": (
        r"varchar2\b", r"from\s+dual\b", r"connect\s+by\b", r"\n/[ \t]*\n", r"package\s+body\s",
        r"dbms_\w+\.", r":(?:new|old)\.", r"pls_integer\b|sys_refcursor\b|raise_application_error",
        r"\n(?:prompt|rem|spool|whenever)\s|\n@@?\w",
        r"set\s+(?:serveroutput|pagesize|echo|define)\s",
        r"pctfree\s|editionable\s|nologging\b", r"\)\s*return\s+\w+\s+[ia]s\s",
    ),
    "postgres": (
        r"plpgsql", r"\n\\[a-z]", r"search_path|pg_catalog\.", r"serial\b|jsonb\b|bytea\b",
        r"on\s+conflict\b|distinct\s+on\b", r"owner\s+to\s|create\s+extension\s", r"from\s+stdin",
        r"::(?:text|regclass|numeric|character)\b", r"returns\s+(?:setof|trigger|void)\b",
        r"without\s+time\s+zone|character\s+varying",
    ),
    "snowflake": (
        r"lateral\s+flatten\b", r"timestamp_[nl]tz\b", r"(?:transient|dynamic)\s+table\b",
        r"variant\b", r"use\s+(?:role|warehouse|schema|database)\s|warehouse\s*=", r"iff\s*\(",
        r"(?:create|replace)\s+(?:stage|stream|task|pipe|file\s+format)\s", r"from\s+@\w",
        r"runtime_version|execute\s+as\s+(?:caller|owner)\s+as\s+\$",
        r"parse_json\(|object_construct\(",
        r"\n!(?:set|source|define)\s", r"swap\s+with\s",
    ),
    "bigquery": (
        r"int64\b|float64\b", r"`[\w-]+\.\w+\.[\w*]+`", r"safe_(?:cast|divide)\s*\(",
        r"options\s*\(\s*description", r"\*\s+except\s*\(", r"_table_suffix|_partitiontime",
    ),
    "spark": (
        r"using\s+(?:delta|parquet|orc)\b", r"lateral\s+view\b", r"insert\s+overwrite\b",
        r"tblproperties\b", r"stored\s+as\s+\w+file|stored\s+as\s+(?:orc|parquet)", r"\$\{hive",
    ),
    "mysql": (
        r"engine\s*=\s*(?:innodb|myisam|aria)", r"auto_increment\b", r"\ndelimiter\s", r"/\*!\d",
        r"(?:table|view|from|into|exists)\s+`[^`.-]+`", r"definer\s*=", r"on\s+duplicate\s+key\s",
        r"unsigned\b|mediumtext\b|longtext\b", r"load\s+data\s+(?:local\s+)?infile",
    ),
    "db2": (
        r"referencing\s+(?:new|old)\s+as\s+\w+\s+for\s+each\s+row\s+begin\s+set\s",
        r"current\s+timestamp\b|no\s+cascade\s+before\s|for\s+bit\s+data",
        r"--#set\s+terminator", r"sysibm\.|syscat\.", r"end[ \w]{0,40}@[ \t]*\n",
        r"alter\s+module\s",
        r"mode\s+db2sql|with\s+ur\b|organize\s+by\s", r"set\s+current\s+schema\b",
    ),
    "redshift": (r"distkey\b|diststyle\b", r"sortkey\b", r"encode\s+(?:az64|zstd|lzo)",
    r"iam_role\s"),
    "clickhouse": (r"mergetree\b", r"lowcardinality\s*\(|nullable\s*\(", r"uint(?:8|16|32|64)\b"),
    "sqlite": (
        r"\npragma\s+foreign_keys", r"primary\s+key\s+autoincrement", r"without\s+rowid",
        r"(?:new|old)\.rowid|raise\s*\(\s*abort",
    ),
    "duckdb": (r"read_(?:csv_auto|parquet)\s*\(", r"(?:create|replace)\s+macro\s"),
}  # fmt: skip
_COMMENT_OR_STRING = re.compile(r"--(?!#set).*|/\*(?!!)(?s:.*?)(?:\*/|\Z)|'[^'\n]*'")


def likeliest_dialect(texts: list[str], usual: str | None = None) -> str | None:
    """Return the dialect with most signs, or None if there is no sign. `usual` wins a tie."""
    counts: Counter[str] = Counter()
    for text in texts[:: len(texts) // _SAMPLED_FILES + 1]:
        sample = _COMMENT_OR_STRING.sub(" ", f"\n{text[:_SAMPLED_CHARACTERS].lower()}\n")
        for dialect, signs in _SIGNS.items():
            counts[dialect] += sum(_has_sign(sample, sign) for sign in signs)
    best = max(counts.values(), default=0)
    if not best:
        return None
    return usual if usual and counts[usual] == best else counts.most_common(1)[0][0]


def _has_sign(sample: str, sign: str) -> bool:
    """Whether a sign is there, other than as the end of a longer name."""
    for found in re.finditer(sign, sample):
        before = sample[found.start() - 1]
        takes_prefix = found[0].startswith(("varchar", "serial", "mergetree"))
        is_within_name = before == "_" or (before.isalpha() and not takes_prefix)
        if not (is_within_name and found[0][0].isalpha()):
            return True
    return False
