"""Turning texts into ids and back."""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from catalog.arrays import Ints, ints
from catalog.database.bulk import among, insert
from catalog.entities.models import Text
from catalog.search.indexing import index_texts


def checksums(values: Iterable[str]) -> Ints:
    folded = (value.casefold().encode(errors="replace") for value in values)
    return np.fromiter(map(zlib.crc32, folded), np.uint32).view(np.int32)


def texts_by_id(ids: Ints) -> dict[int, str]:
    return dict(Text.objects.filter(id__in=among(np.unique(ids))).values_list("id", "value"))


def texts_like(kind: Text.Kind, values: Iterable[str]) -> dict[str, int]:
    """Stored texts that equal one of these in some letter case, and perhaps a few more."""
    alike = Text.objects.filter(kind=kind, checksum__in=among(np.unique(checksums(values))))
    return dict(alike.values_list("value", "id"))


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
