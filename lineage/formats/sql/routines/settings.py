"""Follows values that pass through the database's own functions: a session's settings and the like.

A setting holds all that any code puts under its name. One whose name is not known may be any.
"""

from collections.abc import Sequence
from dataclasses import replace

from lineage.formats.sql.dialects import Name, QualifiedName
from lineage.formats.sql.gaps import UNKNOWN
from lineage.formats.sql.model import Relation, Value, merge_values
from lineage.formats.sql.query.locals import Argument
from lineage.formats.sql.query.strings import without_marks
from lineage.formats.sql.routines import contents
from lineage.formats.sql.routines.frame import Frame

# By dialect and function: how many arguments name the setting. A setter's value comes next.
_SETTERS = {
    ("postgres", "set_config"): 1,
    ("tsql", "sp_set_session_context"): 1,
    ("oracle", "dbms_session.set_context"): 2,
    ("snowflake", "system$set_return_value"): 0,
}
_GETTERS = {
    ("postgres", "current_setting"): 1,
    ("tsql", "session_context"): 1,
    ("oracle", "sys_context"): 2,
    ("snowflake", "system$get_predecessor_return_value"): 0,
}
_LAST_RESULT = ("snowflake", "result_scan")
_PARAMETERS = ("@key", "namespace", "attribute", "@value", "value")  # in their order
_ALL = "all settings"


def is_built_in(frame: Frame, name: QualifiedName) -> bool:
    key = _key(frame, name)
    return key in _SETTERS or key in _GETTERS or key == _LAST_RESULT


def call(frame: Frame, name: QualifiedName, arguments: Sequence[Argument]) -> Relation:
    key = _key(frame, name)
    if key == _LAST_RESULT:
        return frame.last_result
    count = (_SETTERS | _GETTERS)[key]
    values = [argument.rows.whole for argument in sorted(arguments, key=_rank)]
    setting = _setting_named(values[:count])
    if key in _GETTERS:
        names = (_ALL,) if setting == UNKNOWN else (setting, UNKNOWN)
        held = merge_values(_held(frame, each).whole for each in names)
        return contents.scalar(held.with_indirect(merge_values(values).origins))
    given = contents.scalar(replace(merge_values(values[count : count + 1]), fields=()))
    for each in (setting, _ALL):
        contents.supply(contents.bindings(_held(frame, each), given))
    return given


def _key(frame: Frame, name: QualifiedName) -> tuple[str, str]:
    text = ".".join(part.text for part in name).lower()
    return frame.rules.name, text.removeprefix("sys.").removeprefix("pg_catalog.")


def _rank(argument: Argument) -> int:
    """Order named arguments as their parameters. Those by position stay in front."""
    if argument.name is None:
        return -1
    name = argument.name.text.lower()
    return _PARAMETERS.index(name) if name in _PARAMETERS else len(_PARAMETERS)


def _setting_named(parts: list[Value]) -> str:
    texts = [without_marks(min(part.texts)) if len(part.texts) == 1 else UNKNOWN for part in parts]
    name = ".".join(texts).lower()
    return UNKNOWN if UNKNOWN in name else name


def _held(frame: Frame, setting: str) -> Relation:
    name = Name(setting, f"setting {setting}")
    return frame.summaries.session_variable(name).initial
