"""Numbers the values that are put into strings, so that they are known when a string is run."""

from dataclasses import replace

from lineage.formats.sql.model import Value, merge_values
from lineage.formats.sql.query.strings import MARK, mark


class Marks:
    def __init__(self) -> None:
        self._numbers: dict[object, int] = {}
        self._values: dict[str, Value] = {}
        self._of_numbers: set[str] = set()

    def mark_of(self, value: Value, *, is_number: bool = False) -> str:
        key = (frozenset(value.direct), value.indirect, is_number)
        text = mark(self._numbers.setdefault(key, len(self._numbers)))
        if text not in self._values:
            self._values[text] = Value(direct=dict.fromkeys(value.direct), indirect=value.indirect)
        if is_number:
            self._of_numbers.add(text)
        return text

    def value_in(self, text: str) -> Value:
        """Return all that the marks in a text stand for."""
        marks = (found[0].lower() for found in MARK.finditer(text))
        merged = merge_values(self._values.get(each, Value()) for each in marks)
        return replace(merged, texts=frozenset())

    def is_number(self, word: str) -> bool:
        return word.lower() in self._of_numbers
