"""Any mix of imports, edits and undos, against plain sets."""

import random
from dataclasses import dataclass

import networkx as nx
import pytest

from catalog.errors import ConflictError
from catalog.read.reader import CatalogReader
from lineage.details import details_as_json

COLUMNS = [f"{table}.{column}" for table in "abcd" for column in "xy"]
SOURCES = ("one", "two")


@dataclass(frozen=True)
class World:
    """Each fact is (who says it, what about) and a value."""

    facts: dict

    def of(self, kind):
        return {key[2]: value for key, value in self.facts.items() if key[1] == kind}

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
    source, add = rng.choice(SOURCES), rng.random() < 0.3
    edges = {tuple(rng.sample(COLUMNS, 2)) for _ in range(rng.randint(1, 4))}
    names = {name for edge in edges for column in edge for name in (column, column[0])}
    facts = {key: value for key, value in world.facts.items() if add or key[0] != source}
    facts |= {(source, "edge", edge): True for edge in edges}
    facts |= {(source, "entity", name): True for name in names} | {(source, "provider", "P"): True}
    outcome = catalog.load(*(f"{a} > {b}" for a, b in sorted(edges)), source=source, add=add)
    return outcome.revision, facts


def edited(rng, catalog, world):
    column, other = rng.sample(sorted(world.names & set(COLUMNS)), 2)
    facts, action = dict(world.facts), rng.choice(["describe", "tag", "link", "unlink"])
    if action == "describe":
        text = facts["people", "description", column] = rng.choice(["old", "new"])
        return catalog.describe(column, text), facts
    if action == "tag":
        facts["people", "tag", column] = True
        return catalog.tag(column), facts
    unlinks = action == "unlink" and world.graph.edges
    edge = rng.choice(sorted(world.graph.edges)) if unlinks else (column, other)
    key, is_imported = ("people", "by hand", edge), edge in world.of("edge")
    if (is_imported and facts.get(key) is False) or (unlinks and not is_imported):
        del facts[key]
    else:
        facts[key] = not unlinks
    return (catalog.unlink if unlinks else catalog.link)(*edge), facts


def undone(rng, catalog, worlds):
    number = rng.randrange(1, len(worlds))
    before, after, facts = worlds[number - 1].facts, worlds[number].facts, dict(worlds[-1].facts)
    touched = {key for key in {*before, *after} if before.get(key) != after.get(key)}
    try:
        revision = catalog.undo(number)
    except ConflictError:
        sayers = {key[0] for key in touched}
        later = {
            key[0] for world in worlds[number:] for key, _ in world.facts.items() ^ after.items()
        }
        assert sayers & later, "only its own source's later work may stand in the way"
        return None, facts
    assert all(facts.get(key) == after.get(key) for key in touched)
    kept = {key: value for key, value in facts.items() if key not in touched}
    return revision, kept | {key: before[key] for key in touched & before.keys()}


@pytest.mark.parametrize("seed", range(12))
def test_every_past_revision_still_reads_as_it_did(catalog, seed):
    rng, worlds = random.Random(seed), [World({})]
    for _ in range(24):
        chance, world = rng.random(), worlds[-1]
        if chance < 0.3 or len(world.names & set(COLUMNS)) < 2:
            revision, facts = imported(rng, catalog, world)
        elif chance < 0.7:
            revision, facts = edited(rng, catalog, world)
        else:
            revision, facts = undone(rng, catalog, worlds)
        assert revision == (None if facts == world.facts else len(worlds))
        worlds += [World(facts)] * bool(revision)
        if rng.random() < 0.5:  # so that some snapshots grow from an earlier one
            CatalogReader.unrestricted()
    for revision in rng.sample(range(len(worlds)), len(worlds)):
        world, reader = worlds[revision], CatalogReader.unrestricted(revision)
        graph = world.graph
        assert catalog.names(revision) == world.names
        tagged = set(world.of("tag")) & world.names
        holders = tagged.union(*(nx.descendants(graph, column) for column in tagged))
        for column in graph:
            answer = catalog.answer(column, at=revision)
            assert set(catalog.impact(column, at=revision)) == nx.descendants(graph, column)
            shown = details_as_json(reader, answer.question.entities[0])
            assert shown["properties"].get("description") == world.of("description").get(column)
            assert shown["tags"] == ["PII"] * (column in holders)
