"""What the generators know of an estate, and the values that fill its tables."""

import re
from dataclasses import dataclass, field, replace
from itertools import count
from random import Random

from tests.judges.databases import DUCKDB, MARIADB

LABELS = ("open", "shut", "held")  # of the one enum
MARK = 1000  # a value divided by this gives the mark of the column that it started in

# Few names, so that tables share them and a new column can capture one.
COLUMN_NAMES = [
    *("amount", "fee", "tax", "qty", "price", "score", "rate", "cost"),
    *("bonus", "weight", "stock", "age", "grade", "tier"),
]
_OBJECT_NAMES = [
    *("account", "basket", "branch", "carrier", "claim", "client", "coupon", "depot", "donor"),
    *("invoice", "journal", "ledger", "loan", "parcel", "payment", "product", "refund", "sale"),
    *("shelf", "supplier", "ticket", "vendor", "visit", "wallet"),
]


@dataclass
class Column:
    name: str
    type: str = "int"  # or "text" or "enum"
    mark: int = 0  # 0 for keys, which hold the row's number so that joins find rows
    not_null: bool = False
    has_default: bool = False
    formula: str = ""  # of a generated column

    def value(self, row):
        """A literal that tells its column apart. Each column sorts the rows in its own way."""
        if self.type == "enum":
            return f"'{LABELS[row % len(LABELS)]}'"
        if not self.mark:
            return str(row)
        rank = row * (self.mark % 6 + 1) % 7
        number = self.mark * MARK + rank * 100 + row
        return f"'t{number}'" if self.type == "text" else str(number)

    def sql_type(self, dialect):
        if self.type == "enum":
            return f"enum{LABELS}" if dialect == MARIADB else "phase"
        return "varchar(20)" if self.type == "text" else "int"

    def definition(self, dialect):
        words = [self.name, self.sql_type(dialect)]
        if self.formula:
            storage = "VIRTUAL" if dialect == DUCKDB else "STORED"
            words.append(f"GENERATED ALWAYS AS ({self.formula}) {storage}")
        if self.not_null:
            words.append("NOT NULL")
        if self.has_default:
            words.append(f"DEFAULT {self.value(9)}")
        return " ".join(words)


@dataclass
class Relation:
    """A table, a view, or the result of a query. Each has a column `id`."""

    name: str
    columns: list[Column]
    kind: str = "table"  # or "view", "materialized view", "copy" (a load makes it) or "query"
    query: str = ""
    has_unique_ids: bool = True
    has_trigger: bool = False  # or a rule
    constraints: dict[str, str] = field(default_factory=dict)  # definitions by name
    indexes: list[str] = field(default_factory=list)
    parent: str = ""  # the table that its foreign key refers to

    @property
    def names(self):
        return [column.name for column in self.columns]

    @property
    def stored(self):
        return [column for column in self.columns if not column.formula]

    @property
    def values(self):
        """The columns other than `id`."""
        return [column for column in self.columns if column.name != "id"]

    @property
    def numbers(self):
        return [column for column in self.values if column.type == "int"]

    @property
    def has_key(self):
        return f"{self.name}_pkey" in self.constraints

    def definition(self, dialect):
        parts = [column.definition(dialect) for column in self.columns]
        parts += [f"CONSTRAINT {name} {text}" for name, text in self.constraints.items()]
        return f"CREATE TABLE {self.name} ({', '.join(parts)})"


@dataclass(frozen=True)
class Script:
    """One part of an estate. A load runs after the migration; the others ran before it."""

    name: str
    statements: tuple[str, ...]
    is_load: bool = False
    rows: str = ""  # an INSERT that fills the table, which Headwater never sees
    shows: str = ""  # the table or view that it makes

    @property
    def text(self):
        return "".join(f"{statement};\n" for statement in self.statements)


class Estate:
    """An estate while it is being generated."""

    def __init__(self, seed, dialect):
        self.random = Random(seed)
        self.dialect = dialect
        self.scripts = []
        self.relations = []
        self.routines = []  # each as "FUNCTION name" or "PROCEDURE name"
        self.sequences = []
        self.marks = count(11)
        self.numbers = count(1)

    def chance(self, share):
        return self.random.random() < share

    def pick(self, choices):
        return self.random.choice(list(choices))

    def some(self, choices, least=1, most=3):
        size = min(len(choices), self.random.randint(least, most))
        return self.random.sample(choices, size)

    def form(self, forms):
        """One of the keys, which are weighted by their values."""
        return self.random.choices(list(forms), list(forms.values()))[0]

    def speaks(self, *dialects):
        return self.dialect in dialects

    def new_name(self, prefix=""):
        return f"{prefix}{self.pick(_OBJECT_NAMES)}{next(self.numbers)}"

    def free_name(self, taken):
        free = [name for name in COLUMN_NAMES if name not in taken]
        return self.pick(free) if free else f"extra{next(self.numbers)}"

    def new_column(self, name, type_="int", **rules):
        return Column(name, type_, 0 if name == "id" else next(self.marks), **rules)

    @property
    def tables(self):
        return [relation for relation in self.relations if relation.kind == "table"]

    def add(self, name, *statements, **details):
        self.scripts.append(Script(name, statements, **details))

    def add_table(self, table, ids=(1, 2, 3), null_in=None):
        """`null_in` is a column that is NULL in the last row."""
        rows = []
        for row in ids:
            cells = (
                "NULL" if column is null_in and row == ids[-1] else column.value(row)
                for column in table.stored
            )
            rows.append(f"({', '.join(cells)})")
        filling = f"INSERT INTO {table.name} ({listed(table.stored)}) VALUES {', '.join(rows)}"
        self.add(table.name, *self._making(table), rows=filling, shows=table.name)
        self.relations.append(table)
        return table

    def _making(self, table):
        """Statements that make a table, with its constraints in one of their usual places."""
        bare = replace(table, constraints={}).definition(self.dialect)
        if not self.speaks(DUCKDB) and self.chance(0.25):
            return [bare] + [
                f"ALTER TABLE {table.name} ADD CONSTRAINT {name} {text}"
                for name, text in table.constraints.items()
            ]
        whole = table.definition(self.dialect)
        key = f", CONSTRAINT {table.name}_pkey PRIMARY KEY (id)"  # as PostgreSQL would name it
        if key in whole and self.chance(0.4):
            whole = re.sub(r"\bid int\b", "id int PRIMARY KEY", whole.replace(key, ""))
        return [whole]

    def table_like(self, relation, keep_names=True):
        """A table, not yet added, with the same types in the same order."""
        columns = []
        for column in relation.columns:
            name = column.name
            if not keep_names and name != "id":
                name = self.free_name(relation.names + [each.name for each in columns])
            columns.append(self.new_column(name, column.type))
        return Relation(self.new_name(), columns)


def listed(columns, prefix=""):
    return ", ".join(prefix + column.name for column in columns)


@dataclass(frozen=True)
class Change:
    """A step of a migration, and what its author means to lose or alter by it."""

    kind: str
    statements: list[str]
    # "t" is a table or view, "t.c" a column or key, "t.*" the table's rows, and "*" any value.
    meant: tuple[str, ...] = ()
