"""Finds an entity's children by their exact name."""

from catalog.arrays import NO_ROW, Ints
from catalog.database.texts import texts_like
from catalog.models import Text
from catalog.read.gate import Gate


def children_named(gate: Gate, parent: int, name: str) -> Ints:
    """The children with exactly this name, oldest first. Parent 0 gives providers.

    There may be several, such as a table and a procedure. Pass `gate.with_vanished()` to find
    those that no longer live too.
    """
    text_id = texts_like(Text.Kind.NAME, [name]).get(name, NO_ROW)
    children = gate.children(parent)
    named: Ints = children[gate.state.rows.entities.name[children] == text_id]
    return named
