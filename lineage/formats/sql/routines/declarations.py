"""Follows declarations: the fields of each type, and the tables and columns that it needs."""

from dataclasses import replace

from catalog.errors import quoted
from catalog.gaps import Cause
from lineage.formats.sql.dialects import Name, QualifiedName
from lineage.formats.sql.model import Relation, Table, Value
from lineage.formats.sql.query.scope import mention_column
from lineage.formats.sql.query.strings import NULL_TEXT
from lineage.formats.sql.routines import contents, embedded
from lineage.formats.sql.routines.frame import Frame
from lineage.formats.sql.routines.signatures import family_of
from lineage.formats.sql.routines.syntax import form
from lineage.formats.sql.routines.variables import LocalRoutine, Variable
from lineage.formats.sql.splitting.tokens import name_at

_CURSOR_TYPES = ("refcursor", "sys_refcursor", "cursor", "resultset", "ref")
_DEEPEST_TYPE = 10


def declare(frame: Frame, node: form.Variable) -> None:
    """Declare a variable. A loop that comes to the declaration again finds the same one."""
    is_repeated = id(node) in frame.declared
    is_repeated = is_repeated and frame.repeats > 0 and not frame.string_depth
    if is_repeated and frame.rules.name == "tsql" and not node.default:
        return  # it keeps its value
    known = frame.names.variables.get(node.name.key) if _is_in_package(frame) else None
    variable = known or frame.declared.get(id(node)) or new_variable(frame, node.name, node.type)
    frame.declared[id(node)] = variable
    if _is_in_package(frame) and not variable.shared:
        variable.shared = contents.placeholders_like(variable.shape, node.name)
    content = variable.initial
    if node.default:
        default = embedded.evaluate(frame, node.default)
        content = contents.fitted(contents.flattened(default, frame.own_conditions), variable.shape)
        if variable.shared and "CONSTANT" in node.span.words():
            texts = content.whole.texts
            variable.shared = contents.mapped(
                variable.shared, lambda old: replace(old, texts=texts)
            )
    add_variable(frame, variable, content, node.type)


def new_variable(frame: Frame, name: Name, data_type: form.DataType | None) -> Variable:
    family = family_of(data_type.text, frame.rules) if data_type else ""
    is_cursor = bool(
        data_type and data_type.name and data_type.name[-1].text.lower() in _CURSOR_TYPES
    )
    return Variable(
        name,
        shape=contents.NOTHING if family else shape_of(frame, data_type),
        is_number=family == "number",
        is_scalar=bool(family or (data_type and data_type.anchor == "type")),
        is_cursor=is_cursor,
        is_rows=bool(data_type and data_type.is_table and frame.rules.name == "bigquery"),
    )


def add_variable(
    frame: Frame, variable: Variable, content: Relation, data_type: form.DataType | None = None
) -> None:
    """Bring a variable into scope. In T-SQL, one that is or may be a table is also added as one."""
    may_be_table = frame.rules.name == "tsql" and data_type and not variable.is_scalar
    if may_be_table and not variable.is_cursor:
        frame.state.tables[variable.name.key] = Table.temporary((variable.name,), content)
        if variable.shape.columns:
            return
    frame.names.variables[variable.name.key] = variable
    frame.write(variable, content)


def declare_type(frame: Frame, node: form.TypeDeclaration) -> None:
    frame.names.types[node.name.key] = shape_of(frame, node.type)


def declare_alias(frame: Frame, node: form.Alias) -> None:
    if found := frame.find_variable(node.target):
        frame.names.variables[node.name.key] = found[0]


def declare_routine(frame: Frame, node: form.Routine) -> None:
    if node.body:
        overloads = frame.names.routines.setdefault(node.name[-1].key, [])
        overloads.append(LocalRoutine(node, frame.names))


def shape_of(frame: Frame, data_type: form.DataType | None, depth: int = 0) -> Relation:
    """Return a type's fields, without origins. Those of a row type stand for columns."""
    if data_type is None or depth > _DEEPEST_TYPE:
        return contents.NOTHING
    if data_type.fields:
        for field in data_type.fields:
            if field.type and field.type.anchor:
                shape_of(frame, field.type, depth + 1)
        shape = Relation(tuple(Value(field.name, texts=NULL_TEXT) for field in data_type.fields))
        for field in data_type.fields if frame.rules.name == "tsql" else ():
            _note_if_generated(frame, shape, field)
        return shape
    name = data_type.name
    if not name or family_of(data_type.text.partition("[")[0], frame.rules):
        return contents.NOTHING
    if data_type.anchor and (found := frame.find_variable(name)):
        variable, fields = found
        if fields and (value := variable.shape.find(fields[0])):
            frame.record_need(value.unnamed)
        return contents.NOTHING if fields else variable.shape
    if data_type.anchor == "type":
        _need_column(frame, name, data_type.text)
        return contents.NOTHING
    if data_type.anchor == "rowtype":
        return _row_type(frame, frame.program.context_in(frame).table(name))
    return named_type(frame, name, depth) or contents.NOTHING


def _note_if_generated(frame: Frame, shape: Relation, column: form.Variable) -> None:
    words = column.span.words()[1:]
    if words[:1] == ["AS"]:
        tokens = column.span.tokens[2:]
        names = (name for token in tokens for name in name_at([token], 0, frame.rules))
        frame.program.warehouse.generated.add(shape, column.name, names)
    elif not {"IDENTITY", "ROWVERSION", "TIMESTAMP"}.isdisjoint(words):
        frame.program.warehouse.generated.add(shape, column.name)


def named_type(frame: Frame, name: QualifiedName, depth: int = 0) -> Relation | None:
    """Return the fields of a type that is declared somewhere, or of a table's row."""
    if len(name) == 1 and (shape := frame.names.type(name[0])):
        return shape
    for names, rest in frame.qualified(name):
        if shape := names.types.get(rest[0].key):
            return shape
    if data_type := frame.program.type_named(name):
        return shape_of(frame, data_type, depth + 1)
    if frame.rules.name == "postgres" and name[-1].text not in ("record", "trigger", "name"):
        table = frame.program.context_in(frame).find_table(name)
        return _row_type(frame, table) if table else None
    return None


def _row_type(frame: Frame, table: Table) -> Relation:
    if not table.is_temporary:
        frame.record_need(tables=[table])
    if not table.is_closed:
        return contents.NOTHING
    fields = (
        Value(
            column.name, unnamed=frozenset([] if table.is_temporary else [column]), texts=NULL_TEXT
        )
        for column in table.columns
    )
    return Relation(tuple(fields))


def _need_column(frame: Frame, name: QualifiedName, text: str) -> None:
    if len(name) < 2:
        return
    table = frame.program.context_in(frame).table(name[:-1])
    if table.is_temporary:
        return
    column = table.find(name[-1])
    if column is None and table.is_closed:
        reason = f"{quoted(str(table))} has no column {quoted(name[-1].text)}."
        frame.add_gap(text, Cause.UNRESOLVED, reason)
    else:
        frame.record_need([column or mention_column(table, name[-1])])


def _is_in_package(frame: Frame) -> bool:
    return bool(frame.package) and frame.names.outer is None and not frame.string_depth
