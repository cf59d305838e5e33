"""Procedural code in no dialect.

Expressions and SQL statements are text that all four dialects share, but for these marks:
`@v1` is a variable, `@r1.a2` a field of a cursor's row, `#name` a temporary table, and
`dbo.name` a function.
"""

from dataclasses import dataclass, field

TARGET_COLUMNS = ("x", "y")


@dataclass
class Assign:
    variable: str
    value: str


@dataclass
class SelectInto:
    """Its query aggregates. The dialects differ in what a query without rows does."""

    values: dict[str, str]  # by variable
    rows: str  # from FROM on


@dataclass
class Sql:
    text: str


@dataclass
class SqlInString:
    """Put together in a variable from two pieces. `?` stands for the argument."""

    start: str
    end: str
    argument: str


@dataclass
class MakeTemporary:
    name: str


@dataclass
class Call:
    procedure: str
    arguments: dict[str, str]  # variables, by parameter
    is_by_name: bool


@dataclass
class Return:
    value: str = ""


@dataclass
class Exit:
    """Leaves the innermost loop."""


@dataclass
class Raise:
    pass


@dataclass
class If:
    condition: str
    body: list
    otherwise: list = field(default_factory=list)


@dataclass
class IfExists:
    rows: str
    body: list


@dataclass
class IfChanged:
    """Runs a statement, and then the body if that changed any row."""

    statement: str
    body: list


@dataclass
class Repeat:
    counter: str
    body: list


@dataclass
class ForRows:
    record: str
    columns: list[str]
    rows: str
    is_fetched: bool  # by OPEN and FETCH, even where the dialect has a loop for it
    body: list


@dataclass
class Try:
    body: list
    otherwise: list  # the handler


@dataclass
class Routine:
    name: str
    parameters: dict[str, str]  # "IN", "OUT" or "INOUT", by name
    body: list
    is_function: bool = False


@dataclass
class Trigger:
    """Copies a column of each row that passes a test to a log."""

    name: str
    table: str
    event: str
    row: str  # "NEW" or "OLD"
    tested: str
    copied: str
    log: str


@dataclass
class Program:
    """Its last routine is the one to run. Every name starts with the program's own."""

    name: str
    sources: dict[str, list[str]]  # columns by table; no two share a column's name
    targets: list[str] = field(default_factory=list)
    routines: list[Routine] = field(default_factory=list)
    triggers: list[Trigger] = field(default_factory=list)
    is_other_style: bool = False  # picks between a dialect's ways to say the same


def blocks_in(block):
    """This list of statements, and each one within it."""
    yield block
    for statement in block:
        for part in ("body", "otherwise"):
            if inner := getattr(statement, part, None):
                yield from blocks_in(inner)
