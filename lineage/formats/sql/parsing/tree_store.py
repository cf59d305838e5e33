"""Holds statements' trees from their parsing to their replay, in a fraction of their memory.

All statements are parsed before the first is replayed, since their order depends on the tables
that they name. Packing a tree and unpacking it is much quicker than parsing it twice.
"""

import gc
from dataclasses import replace
from typing import Any

from sqlglot import exp

from lineage.formats.sql.order import Step

UNPACKED_TOKENS = 50_000  # the trees of this many stay as they are, so a small import packs none
_TOKENS_PER_COLLECTION = 10_000
_POSITIONS = {"line", "col", "start", "end"}

# For each node, parents first: its class, its parent's number, its key and index there, its notes,
# and then the names and values of its arguments, with None in the place of each child.
Packed = tuple[Any, ...]


class TreeStore:
    def __init__(self) -> None:
        self._packed: dict[Step, Packed] = {}
        self._tokens_held = 0
        self._tokens_dropped = 0

    def put_away(self, step: Step) -> None:
        statement = step.statement
        self._tokens_held += len(statement.span.tokens)
        if statement.tree and not statement.command and self._tokens_held > UNPACKED_TOKENS:
            self._packed[step] = _packed(statement.tree)
            self.drop(step)

    def take_out(self, step: Step) -> None:
        if packed := self._packed.pop(step, None):
            step.statement = replace(step.statement, tree=_unpacked(packed))

    def drop(self, step: Step) -> None:
        """Let go of a step's tree. Its nodes refer to one another, and the collector is paused."""
        step.statement = replace(step.statement, tree=None)
        self._tokens_dropped += len(step.statement.span.tokens)
        if self._tokens_dropped > _TOKENS_PER_COLLECTION:
            self._tokens_dropped = 0
            gc.collect(0)


def _packed(tree: exp.Expr) -> Packed:
    packed: list[Any] = []
    nodes: list[tuple[exp.Expr, int, str, int | None]] = [(tree, -1, "", None)]
    for number, (node, parent, key, index) in enumerate(nodes):  # it grows on the way
        arguments: list[Any] = []
        for name, value in node.args.items():
            if isinstance(value, exp.Expr):
                nodes.append((value, number, name, None))
                value = None
            elif isinstance(value, list):
                value = list(value)
                for position, item in enumerate(value):
                    if isinstance(item, exp.Expr):
                        nodes.append((item, number, name, position))
                        value[position] = None
            arguments += (name, value)
        notes = node._meta if node._meta and not _POSITIONS.issuperset(node._meta) else None
        packed += (type(node), parent, key, index, notes, len(arguments), *arguments)
    return tuple(packed)


def _unpacked(packed: Packed) -> exp.Expr:
    nodes: list[exp.Expr] = []
    offset = 0
    while offset < len(packed):
        kind, parent, key, index, notes, length = packed[offset : offset + 6]
        start = offset + 6
        offset = start + length
        node = kind.__new__(kind)  # some classes' own constructors change their arguments
        exp.Expression.__init__(node)
        node.args = {}
        for position in range(start, offset, 2):
            value = packed[position + 1]
            # An old list in the tree would save it from the collection of young objects.
            node.args[packed[position]] = value.copy() if type(value) is list else value
        node._meta = notes
        if parent >= 0:
            _attach(node, nodes[parent], key, index)
        nodes.append(node)
    return nodes[0]


def _attach(node: exp.Expr, parent: exp.Expr, key: str, index: int | None) -> None:
    node.parent = parent
    node.arg_key = key
    node.index = index
    if index is None:
        parent.args[key] = node
    else:
        parent.args[key][index] = node
