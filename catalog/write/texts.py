"""Gives ids to the names and property sets that a revision stores."""

from collections.abc import Sequence

import numpy as np

from catalog.arrays import Ints, ints
from catalog.database.bulk import insert
from catalog.database.texts import checksums, texts_by_id, texts_like
from catalog.models.entities import Text
from catalog.write.search_index import index_texts


class TextNumbering:
    """Gives texts their ids, keeping the new ones in memory until they are saved."""

    def __init__(self) -> None:
        self._first_id = Text.next_id()
        self._new: dict[tuple[Text.Kind, str], int] = {}

    def ids(self, kind: Text.Kind, values: Sequence[str]) -> Ints:
        if not values:
            return ints()
        stored, new, first_id = texts_like(kind, values), self._new, self._first_id
        return ints(
            [stored.get(v) or new.setdefault((kind, v), first_id + len(new)) for v in values]
        )

    def unsaved(self) -> dict[int, str]:
        return {text_id: value for (_, value), text_id in self._new.items()}

    def values(self, ids: Ints) -> dict[int, str]:
        return texts_by_id(ids) | self.unsaved() if len(ids) else {}

    def save(self) -> None:
        values = [value for _, value in self._new]
        columns = {
            "id": ints(list(self._new.values())),
            "kind": ints([kind for kind, _ in self._new]),
            "checksum": checksums(values),
            "value": np.array(values, dtype=object),
        }
        insert(Text, columns)
        index_texts(self._new)
