"""Going through scripts as a database would, without running them, to learn what flows where."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineage.formats.sql import ddl, dml
from lineage.formats.sql.alterations import Action
from lineage.formats.sql.context import Context, NotFollowedError
from lineage.formats.sql.dialects import Qualified
from lineage.formats.sql.model import Flow, Relation, Script, Table, Value
from lineage.formats.sql.outline import Outline, outline_of, tables_in_words
from lineage.formats.sql.scripts import forward_part
from lineage.formats.sql.statements import statements_of
from lineage.formats.sql.trees import Statement, too_deep
from lineage.formats.sql.warehouse import Warehouse, ends_alike

_RUNNERS: dict[type[exp.Expr], Callable[[Context, Any], None]] = {
    exp.Create: ddl.create,
    exp.Comment: ddl.comment,
    exp.Insert: dml.insert,
    exp.MultitableInserts: dml.insert_many,
    exp.Update: dml.update,
    exp.Delete: dml.delete,
    exp.Merge: dml.merge,
    exp.Copy: dml.copy,
}


@dataclass(eq=False)
class Step:
    script: Script
    statement: Statement
    outline: Outline
    is_started: bool = False


class Replay:
    """Statements run in order, but one that makes a table runs before any that needs it."""

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse, self.flows = warehouse, list[Flow]()
        self._steps: list[Step] = []
        self._makers: dict[str, list[tuple[Qualified, Step]]] = defaultdict(list)
        self._alterers: dict[str, list[Step]] = defaultdict(list)
        self._temporary: dict[Script, dict[str, Table]] = defaultdict(dict)

    def add(self, script: Script) -> list[Step]:
        rules = self.warehouse.rules
        steps = [
            Step(script, s, outline_of(s, rules))
            for s in statements_of(forward_part(script.text), rules)
        ]
        for step in steps:
            made = [self._meanings(name, step)[0] for name in step.outline.makes]
            for name in [*made, *([script.result.parts] if script.result else [])]:
                self._makers[_last(name)].append((name, step))
            for altered in {_last(c.target) for c in step.outline.alterations if c.column}:
                self._alterers[altered].append(step)
        self._steps += steps
        return steps

    def run(self) -> list[Flow]:
        for first in self._steps:
            # A stack of our own: a chain of views may be longer than Python's.
            stack = [] if first.is_started else [(first, self._awaited(first))]
            while stack:
                step, awaited = stack[-1]
                step.is_started = True
                if earlier := next((other for other in awaited if not other.is_started), None):
                    stack.append((earlier, self._awaited(earlier)))
                else:
                    self.run_step(stack.pop()[0])
        return self.flows

    def context_of(self, step: Step) -> Context:
        named = [*step.outline.makes, *step.outline.needs]
        temporary = self._temporary[step.script]
        return Context(self.warehouse, step.script, step.statement, named, temporary, self.flows)

    def run_step(self, step: Step) -> None:
        context, fault, done = self.context_of(step), step.statement.fault, len(self.flows)
        line = step.statement.piece.line
        try:
            _run(context, step)
        except NotFollowedError as error:
            fault = str(error)
        except RecursionError:
            fault = too_deep()
        except (SqlglotError, AttributeError, IndexError, KeyError, TypeError, ValueError):
            fault = "This statement has a form that is not understood."  # trees have many shapes
        if fault:
            del self.flows[done:]
            _run_by_words(self.context_of(step))
            step.script.faults.append((line, fault))
        else:
            step.script.doubts += [(line, doubt) for doubt in dict.fromkeys(context.uses.doubts)]

    def _meanings(self, name: Qualified, step: Step) -> list[Qualified]:
        return self.warehouse.meanings(name, step.statement.search_path)

    def _awaited(self, step: Step) -> Iterator[Step]:
        for name in step.outline.needs:
            if len(name) == 1 and name[0].key in self._temporary[step.script]:
                continue
            maker = self._maker(name, step)
            if maker:
                yield maker
            if alterers := self._alterers.get(_last(name)):
                yield from self._alterations_awaited(name, step, maker, alterers)

    def _maker(self, name: Qualified, step: Step) -> Step | None:
        makers = [pair for pair in self._makers.get(_last(name), []) if pair[1] is not step]
        guesses = [name] * self.warehouse.may_guess(name, step.statement.search_path)
        for full in [*self._meanings(name, step), *guesses]:
            if fitting := [maker for made, maker in makers if ends_alike(made, full)]:
                is_made = any(maker.is_started for maker in fitting)
                return None if is_made or fitting[0].script is step.script else fitting[0]
        return None

    def _alterations_awaited(
        self, name: Qualified, step: Step, maker: Step | None, alterers: list[Step]
    ) -> Iterator[Step]:
        """Those beside a definition that ran early, and those that bring a column that is used."""
        table = None if step.outline.alterations else self.context_of(step).find(name)
        words = {token.text.strip('"`[]').casefold() for token in step.statement.piece.tokens}
        for other in alterers if table else []:
            if other.is_started or other.script is step.script:
                continue
            changes = [
                c for c in other.outline.alterations if c.action in (Action.ADD, Action.RENAME)
            ]
            new = [n for c in changes if (n := c.new_name[-1] if c.new_name else c.column)]
            is_needed = table and any(n.text.casefold() in words and not table.find(n) for n in new)
            if is_needed or (maker and other.script is maker.script):
                yield other


def _last(name: Qualified) -> str:
    return name[-1].text.casefold()


def _run(context: Context, step: Step) -> None:
    tree = step.statement.tree
    for change in step.outline.alterations:
        ddl.alter(context, change)
    if isinstance(tree, exp.Query | exp.Values):
        ddl.select(context, tree)
    elif isinstance(tree, exp.Alter) and (
        query := next((a for a in tree.actions if isinstance(a, exp.Query)), None)
    ):
        rows = context.queries.result(query, context.scope)
        ddl.define(context, context.parts(tree.this), "View", rows, [])
    elif tree is not None and type(tree) in _RUNNERS:
        _RUNNERS[type(tree)](context, tree)


def _run_by_words(context: Context) -> None:
    """Table to table is all that can be said of a statement that is not understood."""
    piece = context.statement.piece
    name, read = tables_in_words(piece.tokens, context.rules)
    context.uses.is_whole = False
    tables = (context.table(parts) for parts in read)
    context.uses.tables = {table: None for table in tables if table.contents is None}
    if name and piece.tokens[0].word == "CREATE":
        words = piece.opening.split()[:6]
        kind, is_temporary = (
            "View" if "VIEW" in words else "Table",
            bool({"TEMP", "TEMPORARY"} & set(words)),
        )
        rows = Relation(any_other=Value()) if read else None
        ddl.define(context, name, kind, rows, [], is_temporary=is_temporary)
    elif name or read:
        target = context.table(name) if name else context.script.result
        context.record(piece.tokens[0].word.lower(), target, [], Relation())
