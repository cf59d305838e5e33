"""Adding new texts to the index, in the transaction that stores them."""

import json
from collections.abc import Mapping

import numpy as np

from catalog import limits
from catalog.arrays import ints
from catalog.batch.properties import decode
from catalog.database import text_index
from catalog.database.bulk import insert
from catalog.models.entities import Text
from catalog.models.search import SearchText, SearchWord
from catalog.properties import PropertySet
from catalog.read.search.words import identifiers_in, indexed_text
from catalog.words import words_in

_TYPO_LENGTHS = range(3, 41)


def index_texts(texts: Mapping[tuple[Text.Kind, str], int]) -> None:
    rows, vocabulary = [], set()
    for (kind, value), text_id in texts.items():
        if kind == Text.Kind.NAME:
            identifiers, owners = [words_in(value[: limits.SEARCHED_CHARACTERS])], []
            letters = sum(map(len, identifiers[0]))
        elif kind == Text.Kind.ENTITY_PROPERTIES:
            facts = PropertySet(decode(value))
            identifiers, owners, letters = identifiers_in(facts), facts.owners, 0
        else:
            continue
        words = [word for identifier in identifiers for word in identifier]
        vocabulary.update(words)
        rows.append(
            (text_id, indexed_text(identifiers), letters, json.dumps(owners) if owners else "")
        )
    if not rows:
        return
    ids, spaced_words, lengths, owner_lists = zip(*rows, strict=True)
    columns = {
        "id": ints(ids),
        "words": np.array(spaced_words, dtype=object),
        "letters": ints(lengths),
        "owners": np.array(owner_lists, dtype=object),
    }
    insert(SearchText, columns)
    text_index.catch_up(min(ids))
    SearchWord.objects.bulk_create(
        (SearchWord(w, len(w)) for w in vocabulary if w.isalpha() and len(w) in _TYPO_LENGTHS),
        ignore_conflicts=True,
    )
