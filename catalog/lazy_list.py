"""The one way to page a long answer: it is a list, and whoever shows it takes a slice."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar, overload

T = TypeVar("T")
_ROWS_PER_FETCH = 20_000


class LazyList(Sequence[T]):
    """A list whose length is known, and whose rows are fetched only when they are asked for.

    An answer may have a million rows, and only those shown need names. Django's `Paginator`
    and DRF's pagination take this as they take a queryset.
    """

    def __init__(self, length: int, fetch: Callable[[slice], list[T]]) -> None:
        """`fetch` gets a slice that lies within the list and is not empty."""
        self._length = length
        self._fetch = fetch

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> list[T]: ...

    def __getitem__(self, index: int | slice) -> T | list[T]:
        positions = range(self._length)[index]
        if isinstance(positions, int):
            return self._fetch(slice(positions, positions + 1))[0]
        if positions.step != 1:
            raise ValueError("A LazyList takes no step.")
        return self._fetch(slice(positions.start, positions.stop)) if positions else []

    def __iter__(self) -> Iterator[T]:
        for block in self.blocks():
            yield from block

    def blocks(self) -> Iterator[list[T]]:
        """All rows, in parts that are small enough to fetch at once."""
        for start in range(0, self._length, _ROWS_PER_FETCH):
            yield self[start : start + _ROWS_PER_FETCH]
