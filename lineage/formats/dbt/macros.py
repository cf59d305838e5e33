"""Finds a project's macros, and tells which of them a node depends on."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from jinja2 import Environment, TemplateSyntaxError, nodes

from lineage.formats.dbt.artifacts import Manifest, Node

_PARSER = Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"], autoescape=True)
_RUNS_QUERIES = re.compile(r"\b(run_query|statement|adapter\.execute)\s*\(")
_CALLED_BY_DBT = re.compile(r"^(materialization|test)_|__")
# What a template asks in order to build a table otherwise once it exists.
_ASKS_FOR_STATE = re.compile(
    r"\b(is_incremental|should_full_refresh|FULL_REFRESH)\b|\b(load|get)_relation\s*\([^)]{0,200}\bthis\b"
)


@lru_cache(maxsize=512)
def parse_template(text: str) -> nodes.Template | None:
    try:
        return _PARSER.parse(text)
    except (TemplateSyntaxError, RecursionError, ValueError):
        return None


@dataclass(frozen=True)
class Definition:
    package: str
    text: str
    tree: nodes.Macro


class Macros:
    def __init__(self, manifest: Manifest) -> None:
        self._by_key = manifest.macros
        self._adapter = manifest.metadata.adapter_type
        self._project = manifest.metadata.project_name

    def called_by(self, call: nodes.Call, name: str, package: str) -> Definition | None:
        """The macro that a call in a package means, also through `adapter.dispatch`."""
        match call.node:
            case nodes.Call(node=nodes.Getattr(attr="dispatch"), args=[nodes.Const() as first, *_]):
                names = [f"{prefix}__{first.value}" for prefix in (self._adapter, "default")]
                packages = [self._project, package, f"dbt_{self._adapter}", "dbt"]
            case _:
                given_package, _, name = name.rpartition(".")
                names = [name]
                packages = [given_package] if given_package else [package, self._project, "dbt"]
        keys = (f"macro.{package}.{name}" for package in packages for name in names)
        macro = next(filter(None, map(self._by_key.get, keys)), None)
        template = parse_template(macro.macro_sql) if macro else None
        tree = template.find(nodes.Macro) if template else None
        return Definition(macro.package_name, macro.macro_sql, tree) if macro and tree else None

    def may_run_queries(self, node: Node) -> bool:
        """Whether compiling a node may query the database. A macro that is not given may."""
        keys = node.depends_on.macros
        if any(key not in self._by_key and not self._is_built_in(key) for key in keys):
            return True
        return bool(_RUNS_QUERIES.search(node.raw_code)) or not self._querying.isdisjoint(keys)

    def asks_for_state(self, node: Node) -> bool:
        """Whether a node's SQL depends on whether its table exists."""
        is_in_macro = not self._asking_for_state.isdisjoint(node.depends_on.macros)
        return is_in_macro or bool(_ASKS_FOR_STATE.search(node.raw_code))

    def operations(self, users: Iterable[Node]) -> dict[str, Node]:
        """The project's macros that run queries, and that only `dbt run-operation` calls."""
        called = {key for user in users for key in user.depends_on.macros}
        called.update(key for macro in self._by_key.values() for key in macro.depends_on.macros)
        return {
            key: Node(
                name=macro.name,
                resource_type="macro",
                package_name=macro.package_name,
                original_file_path=macro.original_file_path,
                raw_code=macro.macro_sql,
            )
            for key, macro in self._by_key.items()
            if macro.package_name == self._project
            and key in self._querying
            and key not in called
            and not _CALLED_BY_DBT.search(macro.name)
        }

    def materialization(self, name: str) -> str:
        """The code of a materialization that the project or a package brings."""
        return "\n".join(self._materializations.get(name, []))

    @cached_property
    def _materializations(self) -> dict[str, list[str]]:
        code: dict[str, list[str]] = {}
        for key, macro in self._by_key.items():
            found = re.fullmatch(r"materialization_(\w+)_\w+", macro.name)
            if found and not self._is_built_in(key):
                code.setdefault(found[1], []).append(macro.macro_sql)
        return code

    def _is_built_in(self, key: str) -> bool:
        return key.startswith(("macro.dbt.", f"macro.dbt_{self._adapter}."))

    @cached_property
    def _querying(self) -> set[str]:
        return self._matching_or_calling(_RUNS_QUERIES)

    @cached_property
    def _asking_for_state(self) -> set[str]:
        return self._matching_or_calling(_ASKS_FOR_STATE)

    def _matching_or_calling(self, pattern: re.Pattern[str]) -> set[str]:
        """The macros, other than dbt's own, that hold a pattern or call one that does."""
        callers: dict[str, list[str]] = {}
        queue = []
        for key, macro in self._by_key.items():
            if self._is_built_in(key):
                continue
            if pattern.search(macro.macro_sql):
                queue.append(key)
            for called in macro.depends_on.macros:
                callers.setdefault(called, []).append(key)
        for key in queue:
            queue += callers.pop(key, [])
        return set(queue)
