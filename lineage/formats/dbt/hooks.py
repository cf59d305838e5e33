"""Reads the SQL that dbt runs around its queries: hooks, and what macros ask of the database."""

import re
from dataclasses import replace

from catalog.gaps import ANY, Cause, Gap, gap_key
from lineage.formats.dbt.artifacts import Node
from lineage.formats.dbt.process import Process, columns_named
from lineage.formats.dbt.tables import ProjectTables
from lineage.formats.dbt.templates import Rendering
from lineage.formats.sql.gaps import UNKNOWN, gap_in, names_in
from lineage.formats.sql.model import Script
from lineage.formats.sql.splitting.splitter import split
from lineage.formats.sql.splitting.tokens import Span

_HOOK_SETTINGS = ("sql_header", "pre_hook", "post_hook")
# Of the strings in macros, these may end up in a statement. Others are messages.
_NAME_OR_SQL = re.compile(r"^\S+$|[\"`=<>{]|\b(select|from|into|update|where|is null)\b", re.I)
_DATA_VERBS = {"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"}
# Replaying these would take the project's tables away, which the next run makes anew.
_REMOVING = {"DROP", "TRUNCATE"}
_MOVING = {"RENAME", "SWAP", "EXCHANGE", "SWITCH"}


def hook_templates(node: Node) -> list[str]:
    templates = []
    for name in _HOOK_SETTINGS:
        given = node.settings.get(name, [])
        for hook in given if isinstance(given, list) else [given]:
            templates.append(str(hook.get("sql", "") if isinstance(hook, dict) else hook))
    return templates


class Hooks:
    """Some rendered SQL as one process. What has unknown parts is a gap."""

    def __init__(self, node: Node, part: str, tables: ProjectTables) -> None:
        self.process = Process(node, Script(node.original_file_path, ""), "", part)
        self._tables = tables
        self._line = 1
        self._unknown: list[Gap] = []  # of the statements with unknown parts, in one rendering
        self._about_tables: list[str] = []  # statements that move no data, but may name columns

    def add(self, rendering: Rendering, own_table: str = "") -> None:
        """Add a rendering's statements. `own_table` is what its macros get as `this`."""
        for text in [*rendering.queries, rendering.text]:
            for span in split(text, self._tables.rules):
                is_replayed = self._take(span)
                line_ends = "\n" * span.text.count("\n")
                self.process.script.text += f"{span.text};\n" if is_replayed else f"{line_ends}\n"
                self.process.source_code += f"{span.text};\n"
                self._line += len(line_ends) + 1
        self._add_gaps_of_unknown(rendering, own_table)

    def add_needs(self) -> None:
        """Find the columns of indexes, keys and grants. Call it once the tables have theirs."""
        for code in self._about_tables:
            tables = self._tables.named_in(code)
            listed = code.replace("(", ", ")  # a name before a list is no function here
            for table in tables:
                self.process.needs |= dict.fromkeys(columns_named(listed, table))
            _, _, in_parentheses = code.partition("(")
            open_tables = [table for table in tables if not table.is_closed]
            reason = "A hook may name columns of a table whose columns are not all known."
            self.process.audit(in_parentheses, open_tables, reason)

    def _take(self, span: Span) -> bool:
        """Note what the SQL reader cannot tell of a statement. Return whether to replay it."""
        words = span.words()
        code = span.text_without_comments
        if _is_grant(words):
            columns = [token.text for token in span.tokens if token.depth]
            if columns:
                table = code.upper().partition(" ON ")[2].partition(" TO ")[0]
                self._about_tables.append(f"{table} ({' '.join(columns)})")
            return False
        outside_strings = " ".join(token.text for token in span.tokens if token.kind != "string")
        if UNKNOWN in outside_strings or (UNKNOWN in code and words[0] not in _DATA_VERBS):
            if not (words[0] in _REMOVING and _DATA_VERBS.isdisjoint(words)):
                code = outside_strings if words[0] in _DATA_VERBS else code
                cause = Cause.BUILT_AT_RUN_TIME
                reason = "A part of this SQL comes from a variable, a macro or the database."
                may_be_anything = code.startswith(UNKNOWN)
                gap = self._gap_in(code, cause, reason, takes_every_column=may_be_anything)
                self._unknown.append(gap)
            return False
        if words[0] in ("ALTER", "RENAME") and _MOVING.intersection(words):
            reason = "A hook renames or swaps a table or column, which is not followed."
            gap = self._gap_in(code, Cause.NOT_UNDERSTOOD, reason, takes_every_column=True)
            self.process.script.gaps.append(gap)
            return False
        if _DATA_VERBS.isdisjoint(words):
            self._about_tables.append(code)
        return words[0] not in _REMOVING and not (words[0] == "ALTER" and "DROP" in words)

    def _gap_in(self, code: str, cause: Cause, reason: str, *, takes_every_column: bool) -> Gap:
        return gap_in(
            code,
            cause,
            reason,
            file=self.process.script.name,
            line=self._line,
            takes_every_column=takes_every_column,
        )

    def _add_gaps_of_unknown(self, rendering: Rendering, own_table: str) -> None:
        """Sum up a rendering's statements with unknown parts. A package's macro may have dozens."""
        if not self._unknown:
            return
        # The columns of an unknown table are sought in the whole catalog, so those stay apart.
        of_any_table = [gap for gap in self._unknown if (ANY,) in gap.tables]
        others = [gap for gap in self._unknown if (ANY,) not in gap.tables]
        is_any_statement = any(gap.code.startswith(UNKNOWN) for gap in self._unknown)
        mentions = [*rendering.mentions, own_table if is_any_statement else ""]
        names = names_in(" ".join(filter(_NAME_OR_SQL.search, mentions)))
        tables = names.union(*(gap.tables for gap in others))
        columns = {name[-1] for name in names}.union(*(gap.columns for gap in others))
        if any(ANY in gap.columns for gap in of_any_table):
            columns.add(ANY)
        self.process.script.gaps.append(_summed_up(others or of_any_table, tables, columns))
        if of_any_table:
            tables = {name for gap in of_any_table for name in gap.tables}
            columns = {name for gap in of_any_table for name in gap.columns}
            gap = _summed_up(of_any_table, tables, columns)
            self.process.script.gaps.append(replace(gap, key=gap_key(gap.cause, gap.key)))
        self._unknown = []


def _summed_up(gaps: list[Gap], tables: set[tuple[str, ...]], columns: set[str]) -> Gap:
    """The first of some gaps, made to stand for them all."""
    return replace(
        gaps[0],
        key=gap_key(gaps[0].cause, " ".join([*(gap.key for gap in gaps), *sorted(columns)])),
        tables=tuple(sorted(tables)),
        columns=tuple(sorted(columns)),
        is_latent=True,
    )


def _is_grant(words: list[str]) -> bool:
    """Whether a statement is a GRANT or REVOKE, with no other branch of a template after it."""
    if words[0] not in ("GRANT", "REVOKE"):
        return False
    after_privileges = words[words.index("ON") :] if "ON" in words else words
    return _DATA_VERBS.isdisjoint(after_privileges) or words.count("ON") == words.count(words[0])
