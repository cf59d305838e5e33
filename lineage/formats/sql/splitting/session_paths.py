"""Makes gaps for a search path that is set for a database, a role or a routine, by ALTER.

Which statements run under it is not known, so it is not applied. It leaves a doubt only where a
name that is written bare fits both a table of the default schema and one on that path.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from catalog.errors import quoted
from catalog.gaps import ANY, Cause
from lineage.formats.sql.gaps import folded, gap_in
from lineage.formats.sql.model import Flow, Script, Table
from lineage.formats.sql.warehouse import Warehouse

_SETTING = re.compile(
    r"\balter\s+(?:role|user|database|system|function|procedure|routine)\b[^;]{0,300}?"
    r"\bset\s+search_path\s*(?:to\b|=)(?P<path>[^;]{1,300})",
    re.IGNORECASE,
)
_BARE_NAME = re.compile(
    r"(?:\b(?:from|join|into|update|table|exists|only|on|using|references)\s+|,\s*)"
    r"\"?(\w++)(?!\"?\.)",
    re.IGNORECASE,
)


def add_gaps_of_session_paths(
    scripts: Sequence[Script], warehouse: Warehouse, flows: Sequence[Flow]
) -> None:
    default = (warehouse.rules.default_schema or "").casefold()
    candidates = (script for script in scripts if "search_path" in script.text.lower())
    settings = [(each, found) for each in candidates for found in _SETTING.finditer(each.text)]
    if not settings:
        return
    bare = {name.casefold() for script in scripts for name in _BARE_NAME.findall(script.text)}
    namesakes: dict[str, dict[str, Table]] = defaultdict(dict)  # by name, and then by schema
    for table in warehouse.tables:
        *qualifiers, name = _name_of(table)
        if qualifiers and name in bare and not table.is_dropped:
            namesakes[name][qualifiers[-1]] = table
    ambiguous = [each for each in namesakes.values() if default in each and len(each) > 1]
    used = _used_columns(flows)
    for script, setting in settings:
        schemas = set(re.findall(r"\w+", setting["path"].casefold())) - {default}
        line = script.text.count("\n", 0, setting.start()) + 1
        for tables in ambiguous:
            for schema in sorted(schemas & tables.keys()):
                pair = (tables[default], tables[schema])
                name = quoted(pair[0].parts[-1].text)
                reason = f"Under this search path, {name} may mean {quoted(str(pair[1]))}."
                gap = gap_in(
                    f"{setting[0]} -- {name}", Cause.UNRESOLVED, reason, file=script.name, line=line
                )
                columns = tuple(sorted(used[pair[0]] | used[pair[1]]))
                script.gaps.append(replace(gap, tables=tuple(map(_name_of, pair)), columns=columns))


def _name_of(table: Table) -> tuple[str, ...]:
    return folded(part.text for part in table.parts)


def _used_columns(flows: Sequence[Flow]) -> dict[Table, set[str]]:
    used: dict[Table, set[str]] = defaultdict(set)
    for flow in flows:
        uses = flow.uses
        written = (column for column, _ in flow.assignments)
        for column in (*uses.named, *written):
            used[column.table].update(folded([column.name.text]))
        for column in uses.starred | uses.in_whole_rows:
            used[column.table].add(ANY)
        for table in flow.copied_tables:
            used[table].add(ANY)
    return used
