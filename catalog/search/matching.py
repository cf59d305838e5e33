"""Which entities have all the words of a query, and how well."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import or_

import numpy as np

from catalog.access.gate import View
from catalog.arrays import Ints, Rows, ints
from catalog.database import text_index
from catalog.database.bulk import read_columns
from catalog.models import SearchText, SearchWord
from catalog.search.postings import Postings, postings_of

MOST_WORDS = 32  # each is one bit
EXACT, WHOLE_WORDS, IN_NAME, NAME_AND_PATH, ELSEWHERE = range(1, 6)
_SHORTEST_TYPO = 4


@dataclass(frozen=True)
class Matches(Rows):
    entity: Ints
    closeness: Ints  # lower is better


def matching(view: View, words: list[str], *, forgive_typos: bool) -> Matches:
    """Every word is in the entity's name, properties or path, and one at least in its own."""
    state, postings = view.state, postings_of(view.snapshot)
    name_of, claims = state.ledger.entities.name, state.ledger.claims
    bit_type = np.min_scalar_type(2 ** len(words) - 1)
    every_word = bit_type.type(2 ** len(words) - 1)
    in_text = np.zeros(len(postings.letters), bit_type)
    for place, word in enumerate(words):
        meant = [f" {near} " for near in _near(word)] if forgive_typos else []
        texts = _texts_containing([_as_part(word), *meant], postings)
        if not len(texts):
            return Matches(ints(), ints())
        in_text[texts] |= bit_type.type(1 << place)
    texts = np.flatnonzero(in_text)

    own = np.zeros(len(name_of), bit_type)
    by_name = postings.entities_by_name
    own[by_name.of(texts)] = in_text[texts].repeat(by_name.counts(texts))
    described = postings.claims_by_properties.of(texts)
    np.bitwise_or.at(own, claims.entity[described], in_text[claims.properties[described]])
    entities = np.flatnonzero((own != 0) & view.visible)

    in_path = _in_ancestors(view, entities, in_text) if len(words) > 1 else own[entities] & 0
    kept = np.flatnonzero(own[entities] | in_path == every_word)
    entities, in_path = entities[kept], in_path[kept]
    names = name_of[entities]
    in_name = in_text[names]
    has_all = in_name == every_word
    letters = sum(map(len, words))
    closeness = np.select(
        [
            has_all & (postings.letters[names] == letters),
            has_all & _has_whole_words(words, names, postings),
            has_all,
            (in_name != 0) & (in_name | in_path == every_word),
        ],
        [EXACT, WHOLE_WORDS, IN_NAME, NAME_AND_PATH],
        ELSEWHERE,
    )
    return Matches(entities, closeness)


def _as_part(word: str) -> str:
    """Under three letters a part would be in everything, so it must start, or be, a word."""
    if len(word) >= 3 or not word.isascii():
        return word
    return f" {word}".ljust(3)


def _texts_containing(parts: Iterable[str], postings: Postings) -> Ints:
    wanted = reduce(or_, map(text_index.containing, parts))
    (texts,) = read_columns(SearchText.objects.filter(wanted), "id")
    return texts[texts < len(postings.letters)]


def _has_whole_words(words: list[str], names: Ints, postings: Postings) -> Ints:
    whole = np.zeros(len(postings.letters), np.bool_)
    if len(names):
        texts = SearchText.objects.filter(text_index.containing(*(f" {word} " for word in words)))
        (found,) = read_columns(texts, "id")
        whole[found[found < len(whole)]] = True
    return whole[names]


def _in_ancestors(view: View, entities: Ints, in_text: Ints) -> Ints:
    tree, name_of = view.state.tree, view.state.ledger.entities.name
    # Siblings mostly lie together, so each run of them is looked up once.
    parents = tree.parent[entities]
    starts = np.flatnonzero(np.diff(parents, prepend=-1))
    found = np.zeros(len(starts), in_text.dtype)
    for places, above in tree.ancestry(parents[starts]):
        found[places] |= in_text[name_of[above]]
    return found.repeat(np.diff(starts, append=len(entities)))


def _near(word: str) -> list[str]:
    """Known words one slip away: a letter added, dropped, changed, or swapped with the next."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    if len(word) < _SHORTEST_TYPO or not word.isalpha():
        return []
    known = SearchWord.objects.filter(length__range=(len(word) - 1, len(word) + 1))
    candidates = list(known.values_list("word", flat=True))
    found = process.extract(word, candidates, scorer=OSA.distance, score_cutoff=1, limit=50)
    return [near for near, *_ in found]
