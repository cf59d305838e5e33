"""What the statements of one input share. Importing this does not import sqlglot."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from catalog import limits

if TYPE_CHECKING:
    from concurrent.futures import Future

    from lineage.formats.sql_trees.process import Answer, ParserProcess


@dataclass
class InputState:
    texts: int = 0  # how many it has tried to parse
    overruns: int = 0  # how many statements have run out of their budget
    columns_left: int = limits.SQL_COLUMNS  # that its statements may still define or fill
    process: "ParserProcess | None" = None
    # For each text that another process has been given: the answers to come, and which is its own.
    sent_ahead: "dict[str, tuple[Future[list[Answer]], int]]" = field(default_factory=dict)

    @property
    def is_given_up(self) -> bool:
        """Whether so many statements have run out that no further one is tried."""
        return self.overruns >= max(limits.SQL_OVERRUNS, self.texts / 10)

    def parsed_already(self, text: str) -> bytes | None:
        """Return the packed tree of a text that was sent ahead, if it is ready."""
        if text not in self.sent_ahead:
            return None
        answers, number = self.sent_ahead[text]
        answer = answers.result()[number] if answers.done() else None
        return answer if isinstance(answer, bytes) else None


_current: ContextVar[InputState | None] = ContextVar("sql_input", default=None)


@contextmanager
def one_input() -> Iterator[InputState]:
    """Count all SQL that is read in the block as one input, unless an outer block does.

    Its statements share their grace, and the parser's process, which ends with the block.
    """
    if state := _current.get():
        yield state
        return
    state = InputState()
    token = _current.set(state)
    try:
        yield state
    finally:
        _current.reset(token)
        if state.process:
            state.process.end()
