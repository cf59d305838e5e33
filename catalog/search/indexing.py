"""Adding new texts to the index, in the transaction that stores them."""

import json
import re
from collections.abc import Mapping

import numpy as np

from catalog import limits
from catalog.arrays import ints
from catalog.batch.properties import decode
from catalog.database import text_index
from catalog.database.bulk import insert
from catalog.entities.facts import Facts
from catalog.entities.models import Text
from catalog.search.models import SearchText, SearchWord
from catalog.vocabulary import SOURCE_CODE
from catalog.words import words_in

_IDENTIFIER = re.compile(r"\w+")
_TYPO_LENGTHS = range(3, 41)


def index_texts(texts: Mapping[tuple[Text.Kind, str], int]) -> None:
    rows, vocabulary = [], set()
    for (kind, value), text_id in texts.items():
        if kind == Text.Kind.NAME:
            identifiers, owners = [words_in(value[: limits.SEARCHED_CHARACTERS])], []
            letters = sum(map(len, identifiers[0]))
        elif kind == Text.Kind.ENTITY_PROPERTIES:
            facts = Facts(decode(value))
            identifiers, owners, letters = _identifiers_in(facts), facts.owners, 0
        else:
            continue
        words = [word for identifier in identifiers for word in identifier]
        vocabulary.update(words)
        # The joined-up form lets "customerid" find customer_id.
        joined = ["".join(identifier) for identifier in identifiers if len(identifier) > 1]
        spaced = f" {' '.join(words + joined)} "
        rows.append((text_id, spaced, letters, json.dumps(owners) if owners else ""))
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


def _identifiers_in(facts: Facts) -> list[list[str]]:
    """Script text is left out: who may see it depends on more than its own entity."""
    values = (v for name, given in facts.values.items() if name != SOURCE_CODE for v in given)
    text = " ".join(value[: limits.SEARCHED_CHARACTERS] for value in values)
    return [words_in(identifier) for identifier in dict.fromkeys(_IDENTIFIER.findall(text))]
