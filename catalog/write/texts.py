"""Gives ids to the names and property sets that a revision stores."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np

from catalog.arrays import Ints, ints
from catalog.database.bulk import insert
from catalog.database.texts import checksums, texts_by_id, texts_like
from catalog.models.entities import Text
from catalog.threads import on_spare_core
from catalog.write.search_index import search_rows


class TextNumbering:
    """Gives texts their ids, keeping the new ones in memory until they are saved."""

    def __init__(self) -> None:
        self._first_id = Text.next_id()
        self._new: dict[tuple[Text.Kind, str], int] = {}

    def ids(self, kind: Text.Kind, values: Sequence[str]) -> Ints:
        """The id of each text: the stored one, or else the next that is free."""
        if not values:
            return ints()
        is_catalog_empty = self._first_id == 1
        stored = {} if is_catalog_empty else texts_like(kind, values)
        new = self._new
        return ints(
            [
                stored.get(value) or new.setdefault((kind, value), self._first_id + len(new))
                for value in values
            ]
        )

    def unsaved(self) -> dict[int, str]:
        return {text_id: value for (_, value), text_id in self._new.items()}

    def values(self, ids: Ints) -> dict[int, str]:
        """The texts by id, saved or not."""
        return texts_by_id(ids) | self.unsaved() if len(ids) else {}

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Store the new texts, and after the block add them to the search index.

        A thread splits them into words meanwhile, since the block mostly waits for the database.
        """
        values = [value for _, value in self._new]
        columns = {
            "id": ints(list(self._new.values())),
            "kind": ints([kind for kind, _ in self._new]),
            "checksum": checksums(values),
            "value": np.array(values, dtype=object),
        }
        with on_spare_core(partial(search_rows, self._new)) as rows:
            insert(Text, columns)
            yield
            rows.result().save()
