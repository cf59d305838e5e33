"""The business terms, wherever they came from."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from catalog.arrays import Ints, ints
from catalog.database.lock import write_lock
from catalog.entity import EntityInfo
from catalog.errors import NotFoundError
from catalog.read.reader import CatalogReader
from catalog.vocabulary import DESCRIPTION, EdgeKind, Role
from catalog.words import natural_order
from catalog.write.edges import EdgeRef, remove_edge
from catalog.write.editor import Editor
from catalog.write.entities import add_entity
from lineage.flows.terms import mappings_of

GLOSSARY = "Glossary"  # the provider of terms that are made by hand and given no other place


@dataclass(frozen=True)
class Term:
    entity: EntityInfo
    definition: str
    tied: list[EntityInfo]
    tied_count: int

    def as_json(self) -> dict[str, Any]:
        return self.entity.as_json() | {
            "definition": self.definition,
            "tied_total": self.tied_count,
            "tied": [entity.as_json() for entity in self.tied],
        }


def all_terms(reader: CatalogReader, containing: str = "") -> Ints:
    """By name. Whatever is the business end of a MAPS_TO edge counts, whatever its type."""
    terms = np.union1d(
        np.flatnonzero(reader.visible & (reader.state.role == Role.TERM)), mappings_of(reader).term
    )
    terms = reader.with_name_containing(terms, containing)
    return ints(
        [
            term
            for _, term in sorted(
                zip(map(natural_order, reader.names(terms)), terms.tolist(), strict=True)
            )
        ]
    )


def describe_terms(reader: CatalogReader, terms: Ints, most_tied: int | None = None) -> list[Term]:
    mappings, facts = mappings_of(reader), reader.properties(terms)
    tied = [np.unique(mappings.mapped[mappings.term == term]) for term in terms]
    named = iter(reader.describe(np.concatenate([ints(), *(ids[:most_tied] for ids in tied)])))
    return [
        Term(term, facts[term.id].description, [next(named) for _ in ids[:most_tied]], len(ids))
        for term, ids in zip(reader.describe(terms), tied, strict=True)
    ]


def add_term(
    reader: CatalogReader, name: str, definition: str, editor: Editor, parent: int | None = None
) -> tuple[int | None, int]:
    with write_lock(wait=editor.wait):
        if parent is None and len(found := reader.match(f"/{GLOSSARY}")):
            parent = int(found[0])
        elif parent is None:
            revision, parent = add_entity(reader, None, GLOSSARY, "", {}, editor)
            reader = CatalogReader.unrestricted(revision)
        return add_entity(reader, parent, name, "Term", {DESCRIPTION: [definition]}, editor)


def untie(reader: CatalogReader, term: int, entity: int, editor: Editor) -> int | None:
    """Sources write MAPS_TO either way round."""
    mappings = mappings_of(reader)
    edges = reader.state.rows.edges[
        mappings.edge[(mappings.term == term) & (mappings.mapped == entity)]
    ]
    if not len(edges):
        raise NotFoundError("The term is not tied to that.")
    ends = dict.fromkeys(zip(edges.start.tolist(), edges.end.tolist(), strict=True))
    return [
        remove_edge(reader, EdgeRef(start, end, EdgeKind.MAPS_TO), editor) for start, end in ends
    ][-1]
