"""Imports, tags, blocks and removals in any order, against a plain model."""

import random

import networkx as nx
import pytest

from catalog.read.reader import CatalogReader
from catalog.write.tags import unassign, unblock
from tests.support.estate import EDITOR, short

TABLES = "abcd"
COLUMNS = [f"{table}.{column}" for table in TABLES for column in "xy"]
FAMILIES = {"PII": ("PII", "Email", "Phone"), "Email": ("Email",), "Phone": ("Phone",)}


def descendants(name):
    return {name, *(column for column in COLUMNS if column[0] == name)}


def inheritors(origin, tag, direct_edges, blocks):
    applying = [
        (start, end)
        for start, end, blocked, only_from in blocks
        if (blocked is None or tag in FAMILIES[blocked]) and only_from in (None, origin)
    ]
    closed = {name for start, end in applying if start is None for name in descendants(end)}
    graph = nx.DiGraph(
        edge for edge in direct_edges if edge not in applying and edge[1] not in closed
    )
    graph.add_nodes_from(descendants(origin))
    first = {end for start in descendants(origin) for end in graph.successors(start)}
    reached = first.union(*(nx.descendants(graph, end) for end in first))
    return {column[0] for column in reached} if origin in TABLES else reached


def expected(asked, assignments, direct_edges, blocks):
    """For each entity: whether it only inherits, and its origins."""
    origins = {}
    own = set()
    for (origin, tag), propagates in assignments.items():
        if tag in FAMILIES[asked]:
            own.add(origin)
            reached = inheritors(origin, tag, direct_edges, blocks) if propagates else set()
            for entity in {origin, *reached}:
                origins.setdefault(entity, set()).add(origin)
    return {entity: (entity not in own, found) for entity, found in origins.items()}


def actual(catalog, asked, at=None):
    found = catalog.tagged(asked, at)
    return {
        short(r.entity): (r.inherited, set(map(short, r.origins)))
        for r in found.rows(found.entities)
    }


@pytest.mark.parametrize("seed", range(8))
def test_tags_are_right_on_the_very_next_read(catalog, seed):
    rng = random.Random(seed)
    assignments = {}
    blocks = {}
    direct = []
    history = {}
    for step in range(30):
        action = (
            rng.choice(["import", "tag", "tag", "block", "untag", "unblock"]) if step else "import"
        )
        entity = rng.choice([*COLUMNS, *COLUMNS, *TABLES])
        tag = rng.choice(list(FAMILIES))
        if action == "import":
            pairs = [tuple(rng.sample(COLUMNS, 2)) for _ in range(12)]
            direct = pairs[:9]
            catalog.load(*COLUMNS, *map(" > ".join, direct), *map(" ~ ".join, pairs[9:]))
        elif action == "tag":
            assignments[entity, tag] = rng.random() < 0.85
            catalog.tag(entity, tag, propagates=assignments[entity, tag])
        elif action == "block":
            start, end = rng.choice([(None, entity), rng.choice(direct)])
            origin = rng.choice([None, None, *(tagged for tagged, _ in assignments)][:4])
            blocked = rng.choice([tag, None])
            blocks[start, end, blocked, origin] = catalog.block(end, blocked, start, origin)
        elif action == "untag" and assignments:
            entity, tag = rng.choice(list(assignments))
            del assignments[entity, tag]
            unassign(
                CatalogReader.unrestricted(), [catalog.id(entity)], catalog.tag_named(tag), EDITOR
            )
        elif action == "unblock" and blocks:
            unblock(CatalogReader.unrestricted(), blocks.pop(rng.choice(list(blocks))), EDITOR)
        for asked in ("Email", "PII"):
            wanted = expected(asked, assignments, direct, blocks)
            assert actual(catalog, asked) == wanted, (step, action)
        history[CatalogReader.unrestricted().revision] = wanted
    for revision, wanted in history.items():
        assert actual(catalog, "PII", revision) == wanted
