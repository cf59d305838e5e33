"""Lists and adds business terms, and maps them to the data that they stand for."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ids, Ints, ints
from catalog.database.lock import write_lock
from catalog.entity import EntityInfo
from catalog.errors import NotFoundError
from catalog.lazy_list import LazyList
from catalog.read.reader import CatalogReader
from catalog.vocabulary import DESCRIPTION, EdgeKind, Role
from catalog.words import natural_order
from catalog.write.edges import EdgeRef, remove_edge
from catalog.write.editor import Editor
from catalog.write.entities import add_entity
from lineage.flows.terms import mappings_of

GLOSSARY = "Glossary"  # the provider of terms that are made by hand and given no parent


@dataclass(frozen=True)
class Term:
    entity: EntityInfo
    definition: str
    mapped: list[EntityInfo]  # what it stands for; perhaps only the first few
    mapped_count: int


def list_terms(
    reader: CatalogReader, containing: str = "", most_mapped: int | None = None
) -> LazyList[Term]:
    """The terms, by name. The business end of a MAPS_TO edge counts, whatever its type."""
    by_role = np.flatnonzero(reader.visible & (reader.state.role == Role.TERM))
    terms = reader.with_name_containing(np.union1d(by_role, mappings_of(reader).term), containing)
    sort_keys = map(natural_order, reader.names(terms))
    in_order = [term for _, term in sorted(zip(sort_keys, terms.tolist(), strict=True))]
    return LazyList(len(in_order), lambda page: describe_terms(reader, in_order[page], most_mapped))


def describe_terms(reader: CatalogReader, terms: Ids, most_mapped: int | None = None) -> list[Term]:
    mappings = mappings_of(reader)
    mapped: list[Ints] = [np.unique(mappings.mapped[mappings.term == term]) for term in terms]
    known = reader.describe_by_id(np.concatenate([ints(), *(ids[:most_mapped] for ids in mapped)]))
    properties = reader.properties(terms)
    return [
        Term(
            entity=term,
            definition=properties[term.id].description,
            mapped=[known[entity] for entity in ids[:most_mapped].tolist()],
            mapped_count=len(ids),
        )
        for term, ids in zip(reader.describe(terms), mapped, strict=True)
    ]


def add_term(
    reader: CatalogReader, name: str, definition: str, editor: Editor, parent: int | None = None
) -> tuple[int | None, int]:
    """Return the revision and the new term. Without a parent it goes in the provider Glossary."""
    with write_lock(wait=editor.wait):
        if parent is None and len(glossaries := reader.match(f"/{GLOSSARY}")):
            parent = int(glossaries[0])
        elif parent is None:
            _, parent = add_entity(reader, None, GLOSSARY, "", {}, editor)
            reader = reader.latest()
        return add_entity(reader, parent, name, "Term", {DESCRIPTION: [definition]}, editor)


def remove_mapping(reader: CatalogReader, term: int, entity: int, editor: Editor) -> int | None:
    """Take away the MAPS_TO edges between the two, whichever way round a source wrote them."""
    mappings = mappings_of(reader)
    edges = reader.state.rows.edges[
        mappings.edge[(mappings.term == term) & (mappings.mapped == entity)]
    ]
    if not len(edges):
        raise NotFoundError("The term is not tied to that.")
    revision = None
    for start, end in dict.fromkeys(zip(edges.start.tolist(), edges.end.tolist(), strict=True)):
        revision = remove_edge(reader, EdgeRef(start, end, EdgeKind.MAPS_TO), editor)
    return revision
