"""Bounds the work on some code by its length, however its loops and strings multiply."""

from dataclasses import dataclass, field

_READINGS_OF_STRINGS = 5  # times the code's own length


class OverBudgetError(Exception):
    pass


@dataclass
class Budget:
    statements: int = 20_000  # that may still be run
    characters: int = 20_000  # of strings that may still be read
    unread_words: set[tuple[int, str]] = field(default_factory=set)  # of the others, by line

    def add_code(self, text: str) -> None:
        self.statements += len(text)
        self.characters += _READINGS_OF_STRINGS * len(text)

    def count_statement(self) -> None:
        self.statements -= 1
        if self.statements < 0:
            raise OverBudgetError

    def allows_string(self, text: str) -> bool:
        if len(text) > self.characters:
            return False
        self.characters -= len(text)
        return True
