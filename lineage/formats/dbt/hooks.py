"""Reads the SQL that dbt runs around its queries: hooks, and what macros ask of the database."""

from dataclasses import replace

from catalog.gaps import ANY, Cause
from lineage.formats.dbt.artifacts import Node
from lineage.formats.dbt.process import Process, columns_named
from lineage.formats.dbt.tables import ProjectTables
from lineage.formats.dbt.templates import Rendering
from lineage.formats.sql.gaps import UNKNOWN, gap_in, names_in
from lineage.formats.sql.model import Script
from lineage.formats.sql.splitter import Span, split

_HOOK_SETTINGS = ("sql_header", "pre_hook", "post_hook")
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
        self._about_tables: list[str] = []  # statements that move no data, but may name columns

    def add(self, rendering: Rendering, own_table: str = "") -> None:
        """Add a rendering's statements. `own_table` is what its macros get as `this`."""
        for text in [*rendering.queries, rendering.text]:
            for span in split(text, self._tables.rules):
                is_replayed = self._take(span, rendering, own_table)
                line_ends = "\n" * span.text.count("\n")
                self.process.script.text += f"{span.text};\n" if is_replayed else f"{line_ends}\n"
                self.process.source_code += f"{span.text};\n"
                self._line += len(line_ends) + 1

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

    def _take(self, span: Span, rendering: Rendering, own_table: str) -> bool:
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
                self._add_unknown(span, code, rendering, own_table)
            return False
        if words[0] in ("ALTER", "RENAME") and _MOVING.intersection(words):
            reason = "A hook renames or swaps a table or column, which is not followed."
            self._add_gap(code, Cause.NOT_UNDERSTOOD, reason, takes_every_column=True)
            return False
        if _DATA_VERBS.isdisjoint(words):
            self._about_tables.append(code)
        return words[0] not in _REMOVING and not (words[0] == "ALTER" and "DROP" in words)

    def _add_unknown(self, span: Span, code: str, rendering: Rendering, own_table: str) -> None:
        """Add a gap for what a statement names, and for what its unknown parts may be made of."""
        reason = "A part of this SQL comes from a variable, a macro or the database."
        is_any_statement = span.tokens[0].text.startswith(UNKNOWN)
        self._add_gap(code, Cause.BUILT_AT_RUN_TIME, reason, takes_every_column=is_any_statement)
        gaps = self.process.script.gaps
        mentioned = names_in(" ".join([*rendering.mentions, own_table if is_any_statement else ""]))
        columns = set(gaps[-1].columns)
        if (ANY,) not in gaps[-1].tables:  # or each word would concern the whole catalog
            columns.update(name[-1] for name in mentioned)
        tables = tuple(sorted(mentioned.union(gaps[-1].tables)))
        gaps[-1] = replace(gaps[-1], tables=tables, columns=tuple(sorted(columns)), is_latent=True)

    def _add_gap(self, code: str, cause: Cause, reason: str, *, takes_every_column: bool) -> None:
        script = self.process.script
        gap = gap_in(
            code,
            cause,
            reason,
            file=script.name,
            line=self._line,
            takes_every_column=takes_every_column,
        )
        script.gaps.append(gap)


def _is_grant(words: list[str]) -> bool:
    """Whether a statement is a GRANT or REVOKE, with no other branch of a template after it."""
    if words[0] not in ("GRANT", "REVOKE"):
        return False
    after_privileges = words[words.index("ON") :] if "ON" in words else words
    return _DATA_VERBS.isdisjoint(after_privileges) or words.count("ON") == words.count(words[0])
