"""Decides which edges' expressions a user may read."""

from catalog.arrays import Ints, Mask
from catalog.read.gate import Gate
from catalog.read.redaction import readable_code


def readable_expressions(gate: Gate, positions: Ints) -> Mask:
    """For each edge, by its position in `state.rows.edges`, whether the user may read its code."""
    edges = gate.state.rows.edges
    via = edges.via[positions]
    # An expression is part of the code of what it fills, and of the process that holds it.
    is_readable: Mask = readable_code(gate, edges.end[positions])
    is_readable &= readable_code(gate, via) | ~gate.state.alive[via]
    return is_readable
