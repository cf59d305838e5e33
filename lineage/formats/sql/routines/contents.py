"""What variables hold. A record or a set of rows is a Relation's columns; one value its `unlisted`.

A collection holds what any of its elements may.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from lineage.formats.sql.dialects import Name
from lineage.formats.sql.model import NO_TABLE, Column, Placeholder, Relation, Value, merge_values
from lineage.formats.sql.objects import structs
from lineage.formats.sql.query.scope import mention_column
from lineage.formats.sql.query.strings import NULL_TEXT, without_marks

NOTHING = Relation(unlisted=Value())  # a value that comes from no column
UNSET = Relation(unlisted=Value(texts=NULL_TEXT))


def scalar(value: Value) -> Relation:
    return Relation(unlisted=value)


def depending_on(columns: Iterable[Column]) -> Relation:
    return scalar(Value(indirect=frozenset(columns)))


def mapped(content: Relation, change: Callable[[Value], Value]) -> Relation:
    unlisted = content.unlisted and change(content.unlisted)
    return replace(content, columns=tuple(map(change, content.columns)), unlisted=unlisted)


def filtered(content: Relation, columns: frozenset[Column]) -> Relation:
    return replace(content, filters=content.filters | columns) if columns else content


def flattened(content: Relation, conditions: frozenset[Column] = frozenset()) -> Relation:
    """Let its filters, and any other conditions, bear on each value, as when one row is taken."""
    columns = content.filters | conditions
    if not columns:
        return content
    values = mapped(content, lambda value: value.with_indirect(columns))
    return replace(values, filters=frozenset())


def field_of(content: Relation, name: Name) -> Value:
    """Return a record's field. One that is not known may be any part of a value without fields."""
    value = content.find(name)
    if value is None and content.open_tables:
        columns = (mention_column(table, name) for table in content.open_tables)
        value = merge_values(map(Value.of, columns))
    if value is None and content.unlisted and content.unlisted.fields:
        value = structs.field_of(content.unlisted, name)
    return (value or content.unlisted or Value()).with_indirect(content.filters)


def with_field(content: Relation, name: Name, value: Value) -> Relation:
    old = content.find(name)
    new = replace(value, name=old.name, unnamed=old.unnamed) if old else value.with_name(name)
    if not any(column is old for column in content.columns):
        return replace(content, columns=(*content.columns, new))
    columns = (new if column is old else column for column in content.columns)
    return replace(content, columns=tuple(columns))


def with_inner_field(record: Value, path: Sequence[Name], value: Value) -> Value:
    """Add a value to a field of a record that is itself a field, or to one further in."""
    if not path or (record.direct and not record.fields):
        return merge_values([record, value])
    fields = {each.name.key: each for each in structs.fields_of(record)}
    old = fields.get(path[0].key, Value(path[0]))
    fields[path[0].key] = with_inner_field(old, path[1:], value)
    return structs.with_fields(merge_values([record, value]), fields.values())


def packed(content: Relation) -> Value:
    """Return content as one value, in which a record keeps its fields."""
    if content.unlisted or not content.columns:
        return content.whole
    return structs.with_fields(content.whole, content.columns)


def unpacked(content: Relation) -> Relation:
    """Return the rows that one value holds, as a cursor does that a query has selected."""
    if len(content.columns) > 1:
        return content
    value = content.columns[0] if content.columns else content.whole
    if not value.fields:
        return content
    return Relation(structs.fields_of(value), content.filters | value.indirect)


def values_for(content: Relation, count: int) -> list[Value]:
    """Deal out the values of a row to that many variables or columns, by position."""
    row = flattened(content)
    other = row.unlisted or Value(indirect=content.filters)
    return [*row.columns, *[other] * count][:count]


def fitted(content: Relation, shape: Relation) -> Relation:
    """Put content into the fields of a declared type, by position. Without fields, it stays."""
    if not shape.columns:
        return content
    if len(content.columns) == 1 < len(shape.columns) and not content.open_tables:
        content = filtered(scalar(content.columns[0]), content.filters)  # that column is the record
    if content.open_tables:
        values = [field_of(content, field.name) for field in shape.columns]
    elif not content.columns and (members := _members_for(content.whole, shape)):
        values = members
    else:
        values = values_for(replace(content, filters=frozenset()), len(shape.columns))
    columns = (
        replace(value, name=field.name, unnamed=field.unnamed)
        for field, value in zip(shape.columns, values, strict=True)
    )
    return Relation(tuple(columns), content.filters)


def _members_for(record: Value, shape: Relation) -> list[Value]:
    """List the fields of a record that is held as one value, in the order of a type's."""
    members = {each.name.key: each for each in structs.fields_of(record)}
    if members.keys() == set(_keys(shape)):
        return [members[key] for key in _keys(shape)]
    is_same_length = len(record.fields) == len(shape.columns)
    return (
        list(structs.fields_of(record))
        if is_same_length and members.keys().isdisjoint(_keys(shape))
        else []
    )


def joined(one: Relation | None, other: Relation, *, by_position: bool = False) -> Relation:
    """Return what a variable holds if it may hold either."""
    if one is None or one is other:
        return other
    if by_position or _keys(one) == _keys(other):
        pairs = list(zip_longest(one.columns, other.columns))
    else:
        names = {value.name.key: value.name for value in (*one.columns, *other.columns)}
        pairs = [(one.find(name), other.find(name)) for name in names.values()]
    columns = []
    for left, right in pairs:
        values = filter(None, (left or one.unlisted, right or other.unlisted))
        columns.append(merge_values(values).with_name((left or right or Value()).name))
    unlisted = [value for value in (one.unlisted, other.unlisted) if value]
    return Relation(
        columns=tuple(columns),
        filters=one.filters | other.filters,
        open_tables=tuple(dict.fromkeys(one.open_tables + other.open_tables)),
        unlisted=merge_values(unlisted) if unlisted else None,
    )


def origins_of(content: Relation | None) -> object:
    """Return all that counts in a fixed point, for comparing. Texts may grow without end."""
    if content is None:
        return None
    values = (*content.columns, content.unlisted or Value())
    inner = [field for value in values for field in value.fields]
    return [(value.direct.keys(), value.indirect) for value in (*values, *inner)], content.filters


def placeholders_like(shape: Relation, name: Name) -> Relation:
    """Make content of a shape whose origins are still to be supplied."""
    columns = (
        replace(field, direct={Placeholder(NO_TABLE, field.name): None}, texts=frozenset())
        for field in mapped(shape, lambda value: replace(value, indirect=frozenset())).columns
    )
    unlisted = None if shape.columns else Value(direct={Placeholder(NO_TABLE, name): None})
    return Relation(tuple(columns), frozenset([Placeholder(NO_TABLE, name)]), unlisted=unlisted)


def bindings(placeholders: Relation, content: Relation) -> dict[Column, Value]:
    """Pair what `placeholders_like` made with the values that it stands for."""
    given = fitted(content, placeholders)
    values = list(given.columns) if placeholders.columns else [_without_filters(given).whole]
    fields = placeholders.columns or (placeholders.unlisted or Value(),)
    pairs = {
        column: value
        for field, value in zip(fields, values, strict=True)
        for column in field.direct
    }
    return pairs | dict.fromkeys(placeholders.filters, Value(indirect=content.filters))


def supply(pairs: Mapping[Column, Value]) -> None:
    for column, value in pairs.items():
        if isinstance(column, Placeholder) and (value.direct or value.indirect):
            column.supplies.append(value)


def substituted(content: Relation, pairs: Mapping[Column, Value]) -> Relation:
    """Return what a routine gives to one call, which binds its placeholders."""

    def all_origins(columns: Iterable[Column]) -> frozenset[Column]:
        found = (pairs[column].origins if column in pairs else [column] for column in columns)
        return frozenset().union(*found)

    def substitute(value: Value) -> Value:
        parts = [pairs.get(column) or Value(direct={column: None}) for column in value.direct]
        merged = merge_values(parts)
        return Value(
            name=value.name,
            direct=dict.fromkeys(merged.direct),
            indirect=merged.indirect | all_origins(value.indirect),
            unnamed=value.unnamed,
            texts=frozenset(map(without_marks, value.texts)),
        )

    return replace(mapped(content, substitute), filters=all_origins(content.filters))


def _without_filters(content: Relation) -> Relation:
    return replace(content, filters=frozenset())


def _keys(content: Relation) -> list[str]:
    return [value.name.key for value in content.columns]
