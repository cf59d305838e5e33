"""SQL Server's extended properties, among which are the descriptions of tables and columns."""

from dataclasses import dataclass

from lineage.formats.sql.context import StatementContext
from lineage.formats.sql.dialects import Name, QualifiedName
from lineage.formats.sql.objects.commands import Nothing, at_text, text
from lineage.formats.sql.parsing.parser import Command
from lineage.formats.sql.routines.syntax.stream import Stream

_PARAMETERS = (
    "@NAME", "@VALUE", "@LEVEL0TYPE", "@LEVEL0NAME", "@LEVEL1TYPE", "@LEVEL1NAME", "@LEVEL2TYPE",
    "@LEVEL2NAME",
)  # fmt: skip
_DESCRIPTIONS = ("ms_description", "description")


@dataclass(frozen=True)
class Describe(Command):
    table: QualifiedName
    column: Name | None
    description: str

    def needs(self) -> list[QualifiedName]:
        return [self.table]

    def apply(self, context: StatementContext) -> None:
        table = context.table(self.table)
        if self.column is None:
            table.comment = self.description
        elif table.find(self.column) or not table.is_closed:
            table.column(self.column).comment = self.description


def extended_property(stream: Stream) -> Command:
    """Read a call of sp_addextendedproperty, or of its likes that update and drop one."""
    stream.without_query().accept_any("EXEC", "EXECUTE")
    is_dropped = stream.qualified_name()[-1].key.startswith("sp_drop")
    parameters = [name for name in _PARAMETERS if not (is_dropped and name == "@VALUE")]
    given = {}
    for parameter, item in zip(parameters, stream.rest().items(), strict=False):
        name = item.advance().word if item.peek(1) == "=" else parameter
        item.accept("=")
        given[name] = _constant(item)

    schema, table, column = (given.get(f"@LEVEL{level}NAME") for level in range(3))
    is_on_table = given.get("@LEVEL1TYPE", "").upper() in ("TABLE", "VIEW")
    part = given.get("@LEVEL2TYPE", "").upper()
    if given.get("@NAME", "").lower() not in _DESCRIPTIONS or not (
        is_on_table and schema and table
    ):
        return Nothing()
    if part and not (part == "COLUMN" and column):
        return Nothing()
    name_of = stream.rules.stored_name
    return Describe(
        table=(name_of(schema), name_of(table)),
        column=name_of(column) if column else None,
        description=given.get("@VALUE", ""),
    )


def _constant(item: Stream) -> str:
    """Read an argument. A bare name stands for its text, and NULL or a variable for none."""
    if at_text(item):
        return text(item)
    if not item.at_name() or item.peek() in ("NULL", "DEFAULT") or item.peek().startswith("@"):
        return ""
    return item.name().text
