"""The form that procedural code of every dialect is parsed into.

SQL statements and expressions stay as spans of tokens, which are never empty. A span's `text` is
ready for sqlglot, and its `line` is the line in the file. Variables keep their marks: `@total` is
one name, and `:NEW.id` is a colon and two names in a span, but only the two names in a `Target`.
"""

from dataclasses import dataclass
from typing import Literal

from lineage.formats.sql.dialects import Name, QualifiedName, SearchPath
from lineage.formats.sql.splitting.tokens import Span

Mode = Literal["in", "out", "inout", "variadic"]
RoutineKind = Literal["procedure", "function", "trigger", "task", "rule"]
JumpKind = Literal["exit", "continue", "goto", "raise"]


@dataclass(frozen=True, kw_only=True)
class Node:
    span: Span  # all of its text as written, nested statements too

    @property
    def line(self) -> int:
        return self.span.line


@dataclass(frozen=True, kw_only=True)
class Unread(Node):
    """Text that could not be parsed. It may do anything."""

    reason: str  # a sentence for the user


@dataclass(frozen=True, kw_only=True)
class DataType:
    """A type as it is written."""

    text: str
    name: QualifiedName = ()  # such as `int`, `hr.person`, or the `t.c` of `t.c%TYPE`
    anchor: Literal["", "type", "rowtype"] = ""  # `name%TYPE` or `name%ROWTYPE`
    fields: tuple["Variable", ...] = ()  # of a RECORD (…) or TABLE (…)
    is_collection: bool = False  # an array, SETOF, TABLE OF or TABLE (…) of what the rest describes

    @property
    def is_table(self) -> bool:
        return self.is_collection and self.text.upper().startswith("TABLE")


@dataclass(frozen=True, kw_only=True)
class Variable(Node):
    """A variable, a constant, a T-SQL table variable, or a field of a type."""

    name: Name
    type: DataType | None = None
    default: Span | None = None


@dataclass(frozen=True, kw_only=True)
class Parameter(Node):
    name: Name | None  # PostgreSQL's may have none, and are then `$1`, `$2` and so on
    mode: Mode = "in"  # T-SQL's OUTPUT is `inout`
    type: DataType | None = None
    default: Span | None = None


@dataclass(frozen=True, kw_only=True)
class TypeDeclaration(Node):
    """A record, collection or cursor type, or a subtype."""

    name: Name
    type: DataType


@dataclass(frozen=True, kw_only=True)
class Cursor(Node):
    name: Name
    parameters: tuple[Parameter, ...] = ()
    query: Span | None = None  # None if it is given later


@dataclass(frozen=True, kw_only=True)
class Alias(Node):
    """Another name for a variable: `name ALIAS FOR $1`."""

    name: Name
    target: QualifiedName


@dataclass(frozen=True)
class Target:
    """What is assigned to: `v`, `r.field`, or `list(i).field`, which has the subscript `i`."""

    name: QualifiedName
    subscripts: tuple[Span, ...] = ()  # with any, only one element is replaced


@dataclass(frozen=True)
class Argument:
    value: Span
    name: Name | None = None  # for `name => value` and `@name = value`
    mode: Mode = "in"  # as the caller marks it, with OUTPUT or USING OUT
    target: Target | None = None  # the value as a variable, if an OUT parameter could set it


@dataclass(frozen=True, kw_only=True)
class Assign(Node):
    """`target := value`. `SET @a += b` is given as the value `@a + (b)`."""

    target: Target
    value: Span


@dataclass(frozen=True, kw_only=True)
class Sql(Node):
    """A statement of plain SQL, DDL and GRANT included.

    `sql` is the statement without its INTO clause; a RETURNING list stays in it. `SELECT @a = x`
    becomes `SELECT x` into `@a`, and `PERFORM x` a `SELECT x` whose rows are discarded.
    """

    sql: Span
    into: tuple[Target, ...] = ()  # one for each column, or one record for all
    is_bulk: bool = False  # BULK COLLECT: each target is a collection
    keeps_old_values: bool = False  # the targets stay as they were if there is no row
    is_discarded: bool = False  # its rows go nowhere


@dataclass(frozen=True, kw_only=True)
class Call(Node):
    """A call of a procedure, or of a method such as `list.EXTEND`."""

    name: QualifiedName
    arguments: tuple[Argument, ...] = ()
    result: Target | None = None  # `EXEC @result = name`
    insert: Span | None = None  # the `INSERT INTO t (a, b)` that takes its result set
    link: str = ""  # the database link of `name@link`


@dataclass(frozen=True, kw_only=True)
class Execute(Node):
    """Runs the SQL that an expression gives as a string.

    MySQL's `PREPARE s FROM x` is an `Assign` to the variable `s`, which `EXECUTE s` then runs.
    """

    text: Span
    arguments: tuple[Argument, ...] = ()  # USING, or the values passed to sp_executesql
    parameters: tuple[Parameter, ...] = ()  # as sp_executesql declares them, if in a constant
    declaration: Span | None = None  # else the expression that declares them
    into: tuple[Target, ...] = ()
    is_bulk: bool = False
    insert: Span | None = None  # as in `Call`
    link: str = ""  # the linked server of `EXEC (…) AT link`
    database: Name | None = None  # where it runs, for `db.sys.sp_executesql`


@dataclass(frozen=True)
class CursorRows:
    """The rows of a cursor, or of a variable that holds one."""

    name: QualifiedName
    arguments: tuple[Argument, ...] = ()


Rows = Span | Execute | CursorRows  # a span is a query, or a write with RETURNING


@dataclass(frozen=True, kw_only=True)
class Open(Node):
    """Opens a cursor. With `rows` it is `OPEN c FOR …`, or T-SQL's `SET @c = CURSOR FOR …`."""

    cursor: QualifiedName
    arguments: tuple[Argument, ...] = ()
    rows: Rows | None = None


@dataclass(frozen=True, kw_only=True)
class Fetch(Node):
    cursor: QualifiedName
    into: tuple[Target, ...] = ()  # with none, the row is a result set
    is_bulk: bool = False
    expressions: tuple[Span, ...] = ()  # a LIMIT or a position


@dataclass(frozen=True)
class Branch:
    condition: Span  # in a CASE with a subject, a list of values with commas between them
    body: tuple["Statement", ...]


@dataclass(frozen=True, kw_only=True)
class If(Node):
    """IF or CASE: the first branch that holds is run, or else `otherwise`."""

    branches: tuple[Branch, ...]
    otherwise: tuple["Statement", ...] = ()
    subject: Span | None = None  # the `x` of `CASE x WHEN …`


@dataclass(frozen=True, kw_only=True)
class Loop(Node):
    """Any loop. A bare LOOP has only a body."""

    body: tuple["Statement", ...]
    label: Name | None = None
    condition: Span | None = None  # of WHILE or UNTIL
    is_tested_last: bool = False  # REPEAT … UNTIL
    targets: tuple[Target, ...] = ()  # the variables of FOR, FOREACH and FORALL
    rows: Rows | None = None  # they take each of these rows,
    array: Span | None = None  # or each element of this,
    bounds: tuple[Span, ...] = ()  # or count from, to and by these


@dataclass(frozen=True, kw_only=True)
class Return(Node):
    """Gives a value or rows to the caller. RETURN NEXT, RETURN QUERY and PIPE ROW then go on."""

    value: Span | None = None
    rows: Rows | None = None
    goes_on: bool = False


@dataclass(frozen=True, kw_only=True)
class Jump(Node):
    """Leaves the usual order: EXIT (BREAK, LEAVE), CONTINUE (ITERATE), GOTO, or an error."""

    kind: JumpKind
    label: Name | None = None
    condition: Span | None = None  # `EXIT WHEN condition`
    expressions: tuple[Span, ...] = ()  # what an error's message is made of


@dataclass(frozen=True, kw_only=True)
class Label(Node):
    """A place that GOTO can lead to."""

    name: Name


@dataclass(frozen=True, kw_only=True)
class Evaluate(Node):
    """Moves no data, but may read expressions: PRINT, RAISE NOTICE, COMMIT, CLOSE, NULL, PRAGMA."""

    expressions: tuple[Span, ...] = ()
    targets: tuple[Target, ...] = ()  # set to values of no column, as by GET DIAGNOSTICS


@dataclass(frozen=True, kw_only=True)
class Handler(Node):
    """Runs after an error anywhere in its block: EXCEPTION WHEN, CATCH or DECLARE … HANDLER."""

    body: tuple["Statement", ...]
    goes_on: bool = False  # a CONTINUE handler, after which the block goes on


@dataclass(frozen=True, kw_only=True)
class Block(Node):
    """BEGIN … END. Declarations are statements of the body, and hold from there on."""

    body: tuple["Statement", ...]
    handlers: tuple[Handler, ...] = ()
    label: Name | None = None
    is_scope: bool = True  # False where variables outlive the block, as in T-SQL
    prefers_columns: bool = False  # PL/pgSQL's `#variable_conflict use_column`


@dataclass(frozen=True, kw_only=True)
class Trigger:
    """When a trigger or a rule fires."""

    table: QualifiedName  # empty for one on a database or schema
    timing: Literal["before", "after", "instead"] = "after"
    events: tuple[str, ...] = ()  # such as INSERT, UPDATE, DELETE
    columns: tuple[Name, ...] = ()  # UPDATE OF
    is_for_each_row: bool = False
    new_names: tuple[Name, ...] = ()  # NEW or inserted, and what REFERENCING calls it
    old_names: tuple[Name, ...] = ()
    function: Call | None = None  # PostgreSQL's EXECUTE FUNCTION, in place of a body


@dataclass(frozen=True, kw_only=True)
class Routine(Node):
    """A procedure, function, trigger, task (or event) or rule.

    A body that is one expression is a `Return` of that value. In LANGUAGE sql, a function's last
    statement is a `Return` of its rows. A routine that is only declared has no body.
    """

    kind: RoutineKind
    name: QualifiedName  # only its own name, if it lies in a package or a block
    parameters: tuple[Parameter, ...] = ()
    returns: DataType | None = None  # RETURNS TABLE (…) has fields and is a collection
    result_variable: Name | None = None  # T-SQL's `RETURNS @result TABLE (…)`
    language: str = "sql"  # in small letters
    body: Block | None = None
    foreign_body: Span | None = None  # code in another language, or where that code is
    trigger: Trigger | None = None
    condition: Span | None = None  # the WHEN of a trigger or task, or the WHERE of a rule
    search_path: SearchPath | None = None  # its own SET search_path
    replaces: bool = False  # OR REPLACE, OR ALTER or ALTER
    is_local: bool = False  # declared in a package or a block, and not made by CREATE


@dataclass(frozen=True, kw_only=True)
class Package(Node):
    """A package's specification or body, or a type's body."""

    name: QualifiedName
    is_body: bool
    declarations: tuple["Statement", ...]  # its variables, types, cursors and routines, in order
    body: Block | None = None  # what runs when it is first used
    replaces: bool = False


Declaration = Variable | TypeDeclaration | Cursor | Alias | Routine
Statement = (
    Declaration | Assign | Sql | Call | Execute | Open | Fetch | If | Loop | Return | Jump | Label
    | Evaluate | Block | Package | Unread
)  # fmt: skip
Unit = Routine | Package | Block | Unread  # what stands by itself in a script
