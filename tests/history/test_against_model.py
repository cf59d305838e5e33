"""Any mix of imports, edits and undos, against plain sets."""

import random
from dataclasses import dataclass

import networkx as nx
import pytest

from catalog.errors import ConflictError
from catalog.read.reader import CatalogReader
from lineage.entities.overview import overview_of
from lineage.entities.serializers import OverviewSerializer
from lineage.serializers import serialize

COLUMNS = [f"{table}.{column}" for table in "abcd" for column in "xy"]
SOURCES = ("one", "two")


@dataclass(frozen=True)
class World:
    """The model of one revision: a value for each (source, kind of claim, subject)."""

    claims: dict

    def of(self, kind):
        return {key[2]: value for key, value in self.claims.items() if key[1] == kind}

    @property
    def names(self):
        return set(self.of("entity"))

    @property
    def graph(self):
        hidden = {edge for edge, is_shown in self.of("by hand").items() if not is_shown}
        edges = {*self.of("edge"), *self.of("by hand")} - hidden
        graph = nx.DiGraph(edge for edge in edges if set(edge) <= self.names)
        graph.add_nodes_from(self.names & set(COLUMNS))
        return graph


def imported(rng, catalog, world):
    source = rng.choice(SOURCES)
    add = rng.random() < 0.3
    edges = {tuple(rng.sample(COLUMNS, 2)) for _ in range(rng.randint(1, 4))}
    names = {name for edge in edges for column in edge for name in (column, column[0])}
    claims = {key: value for key, value in world.claims.items() if add or key[0] != source}
    claims |= {(source, "edge", edge): True for edge in edges}
    claims |= {(source, "entity", name): True for name in names} | {(source, "provider", "P"): True}
    outcome = catalog.load(*(f"{a} > {b}" for a, b in sorted(edges)), source=source, add=add)
    return outcome.revision, claims


def edited(rng, catalog, world):
    column, other = rng.sample(sorted(world.names & set(COLUMNS)), 2)
    claims = dict(world.claims)
    action = rng.choice(["describe", "tag", "link", "unlink"])
    if action == "describe":
        text = claims["people", "description", column] = rng.choice(["old", "new"])
        return catalog.describe(column, text), claims
    if action == "tag":
        claims["people", "tag", column] = True
        return catalog.tag(column), claims
    unlinks = action == "unlink" and world.graph.edges
    edge = rng.choice(sorted(world.graph.edges)) if unlinks else (column, other)
    key = ("people", "by hand", edge)
    is_imported = edge in world.of("edge")
    if (is_imported and claims.get(key) is False) or (unlinks and not is_imported):
        del claims[key]
    else:
        claims[key] = not unlinks
    return (catalog.unlink if unlinks else catalog.link)(*edge), claims


def undone(rng, catalog, worlds):
    number = rng.randrange(1, len(worlds))
    before = worlds[number - 1].claims
    after = worlds[number].claims
    claims = dict(worlds[-1].claims)
    touched = {key for key in {*before, *after} if before.get(key) != after.get(key)}
    try:
        revision = catalog.undo(number)
    except ConflictError:
        sources = {key[0] for key in touched}
        later = {
            key[0] for world in worlds[number:] for key, _ in world.claims.items() ^ after.items()
        }
        assert sources & later, "only its own source's later work may stand in the way"
        return None, claims
    assert all(claims.get(key) == after.get(key) for key in touched)
    kept = {key: value for key, value in claims.items() if key not in touched}
    return revision, kept | {key: before[key] for key in touched & before.keys()}


@pytest.mark.parametrize("seed", range(12))
def test_every_past_revision_still_reads_as_it_did(catalog, seed):
    rng = random.Random(seed)
    worlds = [World({})]
    for _ in range(24):
        chance = rng.random()
        world = worlds[-1]
        if chance < 0.3 or len(world.names & set(COLUMNS)) < 2:
            revision, claims = imported(rng, catalog, world)
        elif chance < 0.7:
            revision, claims = edited(rng, catalog, world)
        else:
            revision, claims = undone(rng, catalog, worlds)
        assert revision == (None if claims == world.claims else len(worlds))
        if revision:
            worlds.append(World(claims))
        if rng.random() < 0.5:  # so that some snapshots grow from an earlier one
            CatalogReader.unrestricted()
    for revision in rng.sample(range(len(worlds)), len(worlds)):
        world = worlds[revision]
        reader = CatalogReader.unrestricted(revision)
        graph = world.graph
        assert catalog.names(revision) == world.names
        tagged = set(world.of("tag")) & world.names
        holders = tagged.union(*(nx.descendants(graph, column) for column in tagged))
        for column in graph:
            answer = catalog.answer(column, at=revision)
            assert set(catalog.impact(column, at=revision)) == nx.descendants(graph, column)
            shown = serialize(OverviewSerializer, overview_of(reader, answer.question.entities[0]))
            assert shown["properties"].get("description") == world.of("description").get(column)
            assert shown["tags"] == (["PII"] if column in holders else [])
