"""Decides in which order the statements of several scripts are replayed."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from lineage.formats.sql.alterations import Action
from lineage.formats.sql.context import StatementContext
from lineage.formats.sql.dialects import Name, QualifiedName
from lineage.formats.sql.model import Script
from lineage.formats.sql.outline import Outline
from lineage.formats.sql.parser import Statement
from lineage.formats.sql.warehouse import Warehouse, suffixes_match


@dataclass(eq=False)
class Step:
    """One statement of a replay."""

    script: Script
    statement: Statement
    outline: Outline
    is_started: bool = False


class Order:
    """Puts a statement that makes a table before any in another script that needs it."""

    def __init__(
        self,
        warehouse: Warehouse,
        steps: list[Step],
        context_of: Callable[[Step], StatementContext],
    ) -> None:
        self._warehouse = warehouse
        self._steps = steps
        self._context_of = context_of
        self._creators: dict[str, list[tuple[QualifiedName, Step]]] = defaultdict(list)
        self._column_changers: dict[str, list[Step]] = defaultdict(list)
        for step in steps:
            created = [self._full_names(name, step)[0] for name in step.outline.creates]
            if step.script.result:
                created.append(step.script.result.parts)
            for name in created:
                self._creators[_table_key(name)].append((name, step))
            alterations = step.outline.alterations
            for key in {_table_key(change.target) for change in alterations if change.column}:
                self._column_changers[key].append(step)

    def steps(self) -> Iterator[Step]:
        """Yield each step in its turn. It must be run before the next is asked for."""
        for first in self._steps:
            if first.is_started:
                continue
            # A stack of our own: a chain of views may be longer than Python's.
            stack = [(first, self._prerequisites(first))]
            while stack:
                step, prerequisites = stack[-1]
                step.is_started = True
                earlier = next((other for other in prerequisites if not other.is_started), None)
                if earlier:
                    stack.append((earlier, self._prerequisites(earlier)))
                else:
                    stack.pop()
                    yield step

    def _full_names(self, name: QualifiedName, step: Step) -> list[QualifiedName]:
        return self._warehouse.full_names(name, step.statement.search_path)

    def _prerequisites(self, step: Step) -> Iterator[Step]:
        """Yield the steps that must run first. Each is chosen only once those before have run."""
        for name in step.outline.needs:
            if len(name) == 1 and name[0].key in self._context_of(step).temporary_tables:
                continue
            creator = self._pending_creator(name, step)
            if creator:
                yield creator
            yield from self._pending_column_changes(name, step, creator)

    def _pending_creator(self, name: QualifiedName, step: Step) -> Step | None:
        """Find the step of another script that creates a table, unless the table exists by now."""
        creators = self._creators.get(_table_key(name), [])
        candidates = self._full_names(name, step)
        if self._warehouse.may_guess_schema(name, step.statement.search_path):
            candidates.append(name)
        for candidate in candidates:
            matches = [
                creator
                for created, creator in creators
                if creator is not step and suffixes_match(created, candidate)
            ]
            if matches:
                exists = any(creator.is_started for creator in matches)
                return None if exists or matches[0].script is step.script else matches[0]
        return None

    def _pending_column_changes(
        self, name: QualifiedName, step: Step, creator: Step | None
    ) -> Iterator[Step]:
        """Yield the ALTERs of a table, in other scripts, that must run before a step.

        They are those in the script of `creator`, and those that add a column that the step names.
        """
        changers = self._column_changers.get(_table_key(name))
        if not changers or step.outline.alterations:
            return
        table = self._context_of(step).find_table(name)
        if table is None:
            return
        words = {token.text.strip('"`[]').casefold() for token in step.statement.span.tokens}
        for other in changers:
            if other.is_started or other.script is step.script:
                continue
            adds_needed_column = any(
                new.text.casefold() in words and not table.find(new) for new in _new_names(other)
            )
            if adds_needed_column or (creator and other.script is creator.script):
                yield other


def _table_key(name: QualifiedName) -> str:
    return name[-1].text.casefold()


def _new_names(step: Step) -> Iterator[Name]:
    """Yield the names that a step's alterations bring in, by adding or renaming."""
    for change in step.outline.alterations:
        name = change.new_name[-1] if change.new_name else change.column
        if name and change.action in (Action.ADD, Action.RENAME):
            yield name
