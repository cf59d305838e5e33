"""Which entities have all the words of a query, and how well."""

from dataclasses import dataclass
from functools import reduce
from operator import or_

import numpy as np
from django.db.models import Q

from catalog.access.gate import View
from catalog.arrays import Ints, Rows, ints, mask_of
from catalog.database import text_index
from catalog.database.bulk import among, read_columns
from catalog.models import Claim, SearchText, SearchWord
from catalog.search.postings import postings_of

MOST_WORDS = 32  # each is one bit
EXACT, WHOLE_WORDS, IN_NAME, NAME_AND_PATH, ELSEWHERE = range(1, 6)
_SHORTEST_TYPO = 4
_RARE = 100  # texts
_FEW_ENTITIES = 2_000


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
    spellings = [
        [_as_part(word), *(f" {near} " for near in (_near(word) if forgive_typos else ()))]
        for word in words
    ]
    index = _narrowest_index(view, spellings)
    for place, parts in enumerate(spellings):
        in_text[index.with_any(parts)] |= bit_type.type(1 << place)
    in_text[0] = 0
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
            has_all & mask_of(index.with_all([f" {word} " for word in words]), len(in_text))[names],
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


@dataclass(frozen=True)
class _WholeIndex:
    size: int  # a text past this came after the snapshot, and reads as text 0, which is none

    def with_any(self, parts: list[str], most: int | None = None) -> Ints:
        return self._texts(reduce(or_, (text_index.containing(p, most=most) for p in parts)))

    def with_all(self, parts: list[str]) -> Ints:
        return self._texts(text_index.containing(*parts))

    def _texts(self, wanted: Q) -> Ints:
        (texts,) = read_columns(SearchText.objects.filter(wanted), "id")
        return np.where(texts < self.size, texts, 0)


@dataclass(frozen=True)
class _FewTexts:
    words: dict[int, str]

    def with_any(self, parts: list[str]) -> Ints:
        return ints([text for text, words in self.words.items() if any(p in words for p in parts)])

    def with_all(self, parts: list[str]) -> Ints:
        return ints([text for text, words in self.words.items() if all(p in words for p in parts)])


def _narrowest_index(view: View, spellings: list[list[str]]) -> _WholeIndex | _FewTexts:
    """If one word is rare, the others are looked for only around the entities that have it."""
    postings, state = postings_of(view.snapshot), view.state
    whole = _WholeIndex(len(postings.letters))
    # Numbers go first: they are what tells most names in a big estate apart.
    for parts in (
        sorted(spellings, key=lambda parts: not parts[0].strip().isdigit()) if spellings[1:] else ()
    ):
        texts = whole.with_any(parts, most=_RARE)
        if len(texts) >= _RARE:
            continue
        named = postings.entities_by_name.of(texts)
        described = state.ledger.claims.entity[postings.claims_by_properties.of(texts)]
        if state.tree.size[named].sum() + len(described) > _FEW_ENTITIES:
            continue
        around = state.tree.with_above(np.append(state.tree.with_below(named), described))
        (properties,) = read_columns(Claim.objects.filter(entity__in=among(around)), "properties")
        wanted = np.union1d(state.ledger.entities.name[around], properties)
        rows = SearchText.objects.filter(id__in=among(wanted))
        return _FewTexts(
            {text: words for text, words in rows.values_list("id", "words") if text < whole.size}
        )
    return whole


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
