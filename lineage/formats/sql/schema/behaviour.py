"""How each database takes a change to its tables.

PostgreSQL, MariaDB and DuckDB have been asked; the others follow their manuals.
"""

from dataclasses import dataclass

from catalog.vocabulary import ConstraintKind as Kind


@dataclass(frozen=True)
class Behaviour:
    """The defaults are those that let the least pass as safe."""

    # Constraints on a single column that keep it from being dropped, or from changing its type.
    keep_from_dropping: tuple[Kind, ...] = ()
    keep_from_retyping: tuple[Kind, ...] = ()
    keep_from_renaming: tuple[Kind, ...] = ()
    locks_indexed_tables: bool = False  # an index or a referring key keeps most ALTERs away
    views_hold_on: bool = True  # it refuses to drop or retype what a view uses
    views_follow_renames: bool = False
    views_freeze_star: bool = False  # a view does not see columns that are added later
    views_bind_late: bool = False  # `*` in a view is expanded anew at each use
    views_only_grow: bool = False  # OR REPLACE may only add columns at the end
    takes_fewer_values: bool = False  # an INSERT without a list may leave out the last columns
    fills_required_columns: bool = False  # existing rows get a zero in a new NOT NULL column


_POSTGRES = Behaviour(
    keep_from_retyping=(Kind.POLICY, Kind.PUBLICATION, Kind.LAYOUT),
    views_follow_renames=True,
    views_freeze_star=True,
    views_only_grow=True,
    takes_fewer_values=True,
)
_INDEXES = (Kind.PRIMARY_KEY, Kind.UNIQUE, Kind.FOREIGN_KEY, Kind.INDEX)
_BEHAVIOURS = {
    "postgres": _POSTGRES,
    "redshift": _POSTGRES,
    "mysql": Behaviour(
        keep_from_dropping=(Kind.FOREIGN_KEY,),
        keep_from_retyping=(Kind.FOREIGN_KEY,),
        keep_from_renaming=(Kind.LAYOUT,),
        views_hold_on=False,
        views_freeze_star=True,
        fills_required_columns=True,
    ),
    "tsql": Behaviour(
        keep_from_dropping=(*_INDEXES, Kind.CHECK, Kind.STATISTICS, Kind.DEFAULT),
        keep_from_retyping=(*_INDEXES, Kind.CHECK, Kind.STATISTICS, Kind.DEFAULT, Kind.POLICY),
        keep_from_renaming=(Kind.CHECK, Kind.POLICY, Kind.GENERATED),
        views_hold_on=False,
    ),
    "duckdb": Behaviour(
        keep_from_dropping=_INDEXES,
        keep_from_retyping=(*_INDEXES, Kind.CHECK),
        keep_from_renaming=(Kind.FOREIGN_KEY,),
        locks_indexed_tables=True,
        views_hold_on=False,
        views_bind_late=True,
    ),
    "sqlite": Behaviour(keep_from_dropping=_INDEXES, views_follow_renames=True),
    "oracle": Behaviour(
        keep_from_retyping=(Kind.FOREIGN_KEY, Kind.LAYOUT),
        views_hold_on=False,
        views_freeze_star=True,
    ),
    "db2": Behaviour(keep_from_retyping=(Kind.LAYOUT,), views_freeze_star=True),
    "snowflake": Behaviour(views_hold_on=False),
    "bigquery": Behaviour(keep_from_renaming=(Kind.LAYOUT,), views_hold_on=False),
    "spark": Behaviour(views_hold_on=False, views_freeze_star=True),
    "databricks": Behaviour(views_hold_on=False, views_freeze_star=True),
    "clickhouse": Behaviour(
        keep_from_dropping=(Kind.INDEX,), keep_from_renaming=(Kind.LAYOUT,), views_hold_on=False
    ),
}


def behaviour_of(dialect: str) -> Behaviour:
    return _BEHAVIOURS.get(dialect, Behaviour())
