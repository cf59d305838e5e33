"""Visits the nodes of parsed code."""

from collections.abc import Iterator

from lineage.formats.sql.routines.syntax import form


def walk(root: form.Node) -> Iterator[form.Node]:
    """Yield a node and every statement and handler within it, in the order of the text."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(_children(node))


def _children(node: form.Node) -> list[form.Node]:
    match node:
        case form.Block():
            return [*node.body, *node.handlers]
        case form.Loop() | form.Handler():
            return list(node.body)
        case form.If():
            return [*(child for branch in node.branches for child in branch.body), *node.otherwise]
        case form.Routine():
            return [node.body] if node.body else []
        case form.Package():
            return [*node.declarations, *([node.body] if node.body else [])]
    return []
