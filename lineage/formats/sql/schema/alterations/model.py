"""One form, for every dialect, of what a statement does to tables that exist."""

from dataclasses import dataclass
from enum import StrEnum

from lineage.formats.sql.dialects import Name, QualifiedName
from lineage.formats.sql.schema.constraints import Constraint
from lineage.formats.sql.splitting.tokens import Span


class Action(StrEnum):
    """The values are those of a checked change's `action`."""

    ADD = "add"
    DROP = "drop"
    RENAME = "rename"
    RETYPE = "change type"
    REORDER = "reorder"
    REPLACE = "replace"
    ADD_CONSTRAINT = "add constraint"
    DROP_CONSTRAINT = "drop constraint"
    RENAME_CONSTRAINT = "rename constraint"
    CHANGE = "change"  # a setting that decides which rows it holds or shows
    REFRESH = "refresh"
    TRUNCATE = "truncate"
    DELETE = "delete"
    UPDATE = "update"
    INSERT = "insert"
    REVOKE = "revoke"
    NONE = "none"  # a setting that neither readers nor writers can tell, such as the owner
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class ColumnDefinition:
    name: Name
    data_type: str = ""
    comment: str = ""
    formula: Span | None = None  # of a generated column
    default: Span | None = None
    constraints: tuple[Constraint, ...] = ()
    allows_null: bool = False  # it says so
    is_first: bool = False
    after: Name | None = None
    conversion: Span | None = None  # the USING of a change of type
    is_whole: bool = False  # what it does not state, such as a default, the column loses


@dataclass(frozen=True)
class Alteration:
    """One change to a schema, a type, a table or, if `column` is set, a column of a table."""

    action: Action
    target: QualifiedName
    column: Name | None = None
    new_name: QualifiedName = ()  # a table's new name may leave out the schema, which then stays
    definition: ColumnDefinition | None = None
    constraint: Constraint | None = None
    # Of the target: TABLE (or view), SCHEMA, TYPE, SEQUENCE or OTHER. It is INDEX for an index or
    # another constraint whose table is not named.
    kind: str = "TABLE"
    label: str = ""  # the value of an enum that is renamed
    cascades: bool = False
    if_exists: bool = False  # also IF NOT EXISTS
