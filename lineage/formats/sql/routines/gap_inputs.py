"""Lets a gap concern the columns whose values variables bring into its code.

Such code does not name those columns, but may put their values anywhere.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from catalog.gaps import Cause, Gap
from lineage.formats.sql.gaps import folded, names_in
from lineage.formats.sql.model import Column, Port, Script, Uses, Value, merge_values
from lineage.formats.sql.routines.frame import Frame
from lineage.formats.sql.routines.placeholders import PlaceholderResolver


class GapInputs:
    def __init__(self) -> None:
        self._values: dict[tuple[Script, str], list[Value]] = defaultdict(list)

    @property
    def owners(self) -> set[Script]:
        return {owner for owner, _ in self._values}

    def note(self, frame: Frame, gaps: Iterable[Gap], text: str = "") -> None:
        """Note what the variables hold that some gaps, or the text around them, name."""
        for gap in gaps:
            if not gap.is_latent and gap.cause != Cause.FROM_OUTSIDE:
                self.add(frame.owner, gap, _values_named(frame, {*gap.tables, *names_in(text)}))

    def add(self, owner: Script, gap: Gap, values: Iterable[Value]) -> None:
        self._values[owner, gap.key] += values

    def widened(self, owner: Script, gaps: list[Gap], resolver: PlaceholderResolver) -> list[Gap]:
        found = []
        for gap in gaps:
            value = merge_values(self._values.get((owner, gap.key), ()))
            found.append(concerning(gap, [*resolver.value(value, Uses()).direct, *value.unnamed]))
        return found

    def supplied(self, owner: Script, gaps: list[Gap], resolver: PlaceholderResolver) -> list[Gap]:
        """Return the gaps of another source's routine that callers here pass columns into."""
        found = []
        for gap in gaps:
            value = merge_values(self._values.get((owner, gap.key), ()))
            passed = (
                resolver.value(value, Uses(), has_ports=False).direct.keys() - value.direct.keys()
            )
            if passed:
                found.append(concerning(replace(gap, tables=(), columns=()), passed))
        return found


def concerning(gap: Gap, columns: Iterable[Column]) -> Gap:
    """Make a gap concern some more columns."""
    real = [column for column in columns if not isinstance(column, Port)]
    if not real:
        return gap
    tables = {folded(part.text for part in column.table.parts) for column in real}
    return replace(
        gap,
        tables=tuple(sorted(tables.union(gap.tables))),
        columns=tuple(sorted({*gap.columns, *folded(column.name.text for column in real)})),
        is_latent=False,
    )


def _values_named(frame: Frame, names: set[tuple[str, ...]]) -> Iterator[Value]:
    """Yield the variables, fields and temporary tables of some names in folded letter case."""
    fields: dict[str, set[str]] = defaultdict(set)
    for first, *rest in names:
        fields[first].update(rest[:1])
    for first, named in fields.items():
        for name in map(frame.rules.sql_name, (first, f"@{first}")):
            if table := frame.state.tables.get(name.key):
                yield table.as_relation().whole
            elif variable := frame.names.variable(name):
                content = frame.read(variable)
                chosen = [each for each in content.columns if each.name.text.casefold() in named]
                yield merge_values(chosen) if chosen else content.whole
