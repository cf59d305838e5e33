"""Replaces the placeholders in flows by the columns that calls and assignments have supplied."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from lineage.formats.sql.model import Column, Expression, Flow, Placeholder, Port, Uses, Value


@dataclass
class _Origins:
    direct: set[Column] = field(default_factory=set)
    indirect: set[Column] = field(default_factory=set)

    def __len__(self) -> int:
        return len(self.direct) + len(self.indirect)


class PlaceholderResolver:
    """Works out once what each placeholder stands for. None may be supplied after that."""

    def __init__(self) -> None:
        self._origins: dict[Placeholder, _Origins] = {}
        self._supplied: dict[Placeholder, _Origins] = {}

    def resolve(
        self, flow: Flow, inputs: frozenset[Column] = frozenset(), *, has_ports: bool = True
    ) -> None:
        """Resolve a flow in place. `inputs` are the placeholders for its routine's callers.

        What they pass reaches the routine's writes, but not its results, which would mix them.
        """
        left_out = frozenset() if flow.target else inputs
        uses = flow.uses
        flow.assignments = [
            (end, self.value(value, uses, left_out, has_ports=has_ports))
            for end, value in flow.assignments
            if has_ports or not isinstance(end, Port)
        ]
        flow.selected = self.value(flow.selected, uses, left_out)
        if flow.target:
            flow.filters = self.value(
                Value(indirect=flow.filters), uses, has_ports=has_ports
            ).indirect
        else:
            flow.filters = flow.filters.difference(_placeholders_in(flow.filters))

    def supplied_part(self, flow: Flow) -> Flow | None:
        """Return what callers add to a flow that another source has claimed already."""
        uses = Uses()

        def supplied(value: Value) -> Value:
            direct: dict[Column, Expression] = {
                column: value.direct[column] for column in _placeholders_in(value.direct)
            }
            indirect = frozenset(_placeholders_in(value.indirect))
            return self.value(Value(direct=direct, indirect=indirect), uses, has_ports=False)

        if flow.target is None:
            return None
        values = ((column, supplied(value)) for column, value in flow.assignments)
        assignments = [(column, value) for column, value in values if value.origins]
        filters = supplied(Value(indirect=flow.filters)).indirect
        if not (assignments or filters):
            return None
        return Flow(flow.script, flow.kind, uses, flow.line, flow.target, assignments, filters)

    def value(
        self,
        value: Value,
        uses: Uses,
        left_out: frozenset[Column] = frozenset(),
        *,
        has_ports: bool = True,
    ) -> Value:
        placeholders = list(_placeholders_in(value.origins))
        if not placeholders:
            return value
        direct: dict[Column, Expression] = dict(value.direct)
        indirect = set(value.indirect).difference(placeholders)
        for placeholder in placeholders:
            found = _Origins() if placeholder in left_out else self._origins_of(placeholder)
            ports = {placeholder.port} if placeholder.port and has_ports else set()
            uses.carried.update(found.direct, found.indirect, ports)
            indirect |= found.indirect
            if placeholder in value.direct:
                direct = dict.fromkeys([*found.direct, *ports], direct.pop(placeholder)) | direct
            else:
                indirect.update(found.direct, ports)
        return replace(value, direct=direct, indirect=frozenset(indirect))

    def _origins_of(self, root: Placeholder) -> _Origins:
        if root not in self._origins:
            order = list(self._suppliers_first(root))
            while [placeholder for placeholder in order if self._grows(placeholder)]:
                pass  # another round is needed where routines call each other
        return self._origins[root]

    def _suppliers_first(self, root: Placeholder) -> Iterator[Placeholder]:
        """Yield the new placeholders that lead to one. No recursion: a chain may be long."""
        stack = [(root, self._start(root))]
        while stack:
            placeholder, suppliers = stack[-1]
            new = next((each for each in suppliers if each not in self._origins), None)
            if new is None:
                stack.pop()
                yield placeholder
            else:
                stack.append((new, self._start(new)))

    def _start(self, placeholder: Placeholder) -> Iterator[Placeholder]:
        """Merge a placeholder's supplies, which calls repeat. Return the placeholders there."""
        supplied = _Origins()
        for value in placeholder.supplies:
            supplied.direct.update(value.direct)
            supplied.indirect.update(value.indirect)
        self._supplied[placeholder] = supplied
        self._origins[placeholder] = _Origins()
        return _placeholders_in(supplied.direct | supplied.indirect)

    def _grows(self, placeholder: Placeholder) -> bool:
        origins = self._origins[placeholder]
        before = len(origins)
        supplied = self._supplied[placeholder]
        for columns, into in (
            (supplied.direct, origins.direct),
            (supplied.indirect, origins.indirect),
        ):
            for column in columns:
                if isinstance(column, Placeholder):
                    into |= self._origins[column].direct
                    origins.indirect |= self._origins[column].indirect
                else:
                    into.add(column)
        return len(origins) > before


def _placeholders_in(columns: Iterable[Column]) -> Iterator[Placeholder]:
    return (column for column in columns if isinstance(column, Placeholder))
