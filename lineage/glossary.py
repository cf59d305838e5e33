"""The business terms, wherever they came from."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from catalog.access.gate import View, full_view
from catalog.arrays import Ints, ints
from catalog.database.lock import write_lock
from catalog.editing.edges import Link, remove_edge
from catalog.editing.entities import add_entity
from catalog.entities.browsing import names_of, with_name_containing
from catalog.entities.describe import EntityInfo, describe
from catalog.entities.naming import matches
from catalog.entities.properties import facts_of
from catalog.errors import NotFoundError
from catalog.history.people import Editor
from catalog.vocabulary import DESCRIPTION, EdgeKind, Role
from catalog.words import natural_order
from lineage.terms import mappings_of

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


def all_terms(view: View, containing: str = "") -> Ints:
    """By name. Whatever is the business end of a MAPS_TO edge counts, whatever its type."""
    terms = np.union1d(
        np.flatnonzero(view.visible & (view.state.role == Role.TERM)), mappings_of(view).term
    )
    terms = with_name_containing(view, terms, containing)
    return ints(
        [
            term
            for _, term in sorted(
                zip(map(natural_order, names_of(view, terms)), terms.tolist(), strict=True)
            )
        ]
    )


def describe_terms(view: View, terms: Ints, most_tied: int | None = None) -> list[Term]:
    mappings, facts = mappings_of(view), facts_of(view, terms)
    tied = [np.unique(mappings.mapped[mappings.term == term]) for term in terms]
    named = iter(describe(view, np.concatenate([ints(), *(ids[:most_tied] for ids in tied)])))
    return [
        Term(term, facts[term.id].description, [next(named) for _ in ids[:most_tied]], len(ids))
        for term, ids in zip(describe(view, terms), tied, strict=True)
    ]


def add_term(
    view: View, name: str, definition: str, editor: Editor, parent: int | None = None
) -> tuple[int | None, int]:
    with write_lock(patient=editor.patient):
        if parent is None and len(found := matches(view, f"/{GLOSSARY}")):
            parent = int(found[0])
        elif parent is None:
            revision, parent = add_entity(view, None, GLOSSARY, "", {}, editor)
            view = full_view(revision)
        return add_entity(view, parent, name, "Term", {DESCRIPTION: [definition]}, editor)


def untie(view: View, term: int, entity: int, editor: Editor) -> int | None:
    """Sources write MAPS_TO either way round."""
    mappings = mappings_of(view)
    edges = view.state.ledger.edges[
        mappings.edge[(mappings.term == term) & (mappings.mapped == entity)]
    ]
    if not len(edges):
        raise NotFoundError("The term is not tied to that.")
    ends = dict.fromkeys(zip(edges.start.tolist(), edges.end.tolist(), strict=True))
    return [remove_edge(view, Link(start, end, EdgeKind.MAPS_TO), editor) for start, end in ends][
        -1
    ]
