"""Judges a view or a table that has another definition, once the migration has ended."""

import numpy as np

from catalog.arrays import ints
from catalog.errors import quoted
from catalog.vocabulary import EdgeKind
from lineage.check.data_types import is_same_type
from lineage.check.definitions import Definition, StoredDefinitions, are_typed_alike, stated_type
from lineage.check.findings import Finding
from lineage.check.judges.additions import judge_growth
from lineage.check.judges.columns import note_loss
from lineage.check.migration import Migration, Vacancy
from lineage.formats.sql.dialects import Name
from lineage.formats.sql.model import Column, Flow, Table, Value
from lineage.formats.sql.schema.alterations import Action
from lineage.formats.sql.schema.constraints import fold
from lineage.formats.sql.warehouse import suffixes_match
from lineage.needs.dependents import Need
from lineage.needs.index import Flows
from lineage.needs.traits import Trait
from lineage.needs.usage import readers_of, users_of, writers_of


def judge_replacements(migration: Migration) -> None:
    definitions = StoredDefinitions(migration.stored, migration.warehouse.rules)
    for vacancy in migration.vacancies.values():
        successor = _successor(migration, vacancy)
        if successor is None:
            continue
        vacancy.successor = successor
        if successor in migration.made and vacancy.was_view:
            migration.retire(vacancy.entity)
        migration.redefined.add(vacancy.entity)
        if successor is not vacancy.table or successor in migration.made:
            _judge(migration, vacancy, successor, definitions)


def _successor(migration: Migration, vacancy: Vacancy) -> Table | None:
    """Find what has a dataset's name now. One of that name in another schema does not."""
    warehouse = migration.warehouse
    found = warehouse.find(vacancy.name, vacancy.search_path)
    if found is None or not found.is_declared:
        return None
    # If the old one's schema was only guessed, a CREATE with the same bare name means the same.
    default = warehouse.full_names(vacancy.name, vacancy.search_path)[0]
    is_made_alike = found in migration.made and suffixes_match(found.parts, default)
    return found if is_made_alike or suffixes_match(found.parts, vacancy.parts) else None


def _judge(
    migration: Migration, vacancy: Vacancy, successor: Table, definitions: StoredDefinitions
) -> None:
    finding = migration.note(Action.REPLACE, vacancy.entity, vacancy.place)
    finding.assurance = "What reads it gets the same values as before."
    if not successor.is_closed:
        finding.doubts.append(f"Which columns {quoted(str(successor))} keeps is not known.")
        return
    kept = _judge_columns(migration, finding, vacancy, successor)
    datasets = ints([vacancy.entity])
    finder = migration.finder
    flow = migration.views.get(successor)
    if flow is None or not migration.has_view(flow):
        sentence = "Another table takes its place, so {} may find other rows, keys or defaults."
        finding.suspect(sentence, users_of(finder, datasets))
        finding.rests_on(finder.inside(datasets), vacancy.entity)
        return
    finding.suspect("{} writes into it, which may no longer work.", writers_of(finder, datasets))
    if vacancy.was_view:
        _judge_values(migration, finding, vacancy, flow, kept, definitions)
    elif not _shows_the_old_table(vacancy, flow, kept):
        finding.suspect("{} may get other values from the view.", readers_of(finder, datasets))
        finding.rests_on(finder.inside(datasets), vacancy.entity)


def _judge_columns(
    migration: Migration, finding: Finding, vacancy: Vacancy, successor: Table
) -> dict[Column, Column]:
    """Judge the columns that are lost, new or moved. Return the old one for each that is kept."""
    kept = {}
    for name, column in vacancy.columns:
        node = migration.warehouse.origins.get(column)
        if new := successor.find(name):
            kept[new] = column
        elif node:
            lost = migration.note(Action.DROP, node.id, vacancy.place)
            needs = note_loss(migration, lost, node.id).needs
            lost.add_needs(needs[~needs.are(Need.CONSTRAINT, Need.FORMULA)])
    in_old_order = list(kept)
    is_in_order = successor.columns[: len(kept)] == in_old_order
    added = [column.name for column in successor.columns if column not in kept]
    for name in added or ([] if is_in_order else [Name("", "")]):
        judge_growth(migration, finding, successor, name, is_last=is_in_order)
    return kept


def _shows_the_old_table(vacancy: Vacancy, flow: Flow, kept: dict[Column, Column]) -> bool:
    """Whether a view gives just the rows and values of the renamed table whose name it took."""
    values = dict(flow.assignments)
    is_plain = not flow.filters and list(flow.uses.tables) == [vacancy.table]
    return is_plain and all(values[new].direct == {old: None} for new, old in kept.items())


def _judge_values(
    migration: Migration,
    finding: Finding,
    vacancy: Vacancy,
    flow: Flow,
    kept: dict[Column, Column],
    definitions: StoredDefinitions,
) -> None:
    """Compare a view's new query with the stored one, for the rows and for each column."""
    finder = migration.finder
    inputs = finder.entering(ints([vacancy.entity]))
    old = definitions.of_view(inputs.process, vacancy.table.parts[-1])
    new = Definition.of(migration.view_texts[flow], migration.warehouse.rules)
    if old:
        old = old.with_names(_renames(migration))
    if not (old and new and old.rows == new.rows):
        sentence = "It may have other rows than {} has read so far."
        finding.suspect(sentence, readers_of(finder, ints([vacancy.entity])))
        finding.rests_on(ints([vacancy.entity]))

    keeps_list = bool(old and new and new.items[: len(old.items)] == old.items)
    old_positions = {column: position for position, (_, column) in enumerate(vacancy.columns)}
    for position, (column, value) in enumerate(flow.assignments):
        node = migration.warehouse.origins.get(kept[column]) if column in kept else None
        if node is None:
            continue
        old_item = old.item(old_positions[kept[column]], len(vacancy.columns)) if old else None
        new_item = new.item(position, len(flow.assignments)) if new else None
        is_same_text = old_item is not None and old_item == new_item
        _judge_value(migration, finding, node.id, value, is_same_text=is_same_text)
        if not _must_keep_types(migration, finding, column.table):
            continue
        is_alike = keeps_list or are_typed_alike(old_item, new_item)
        is_alike |= _is_plain(value) and _was_plain(migration, node.id)
        if is_alike and _has_same_origins(migration, node.id, value):
            continue
        old_type = _old_type(migration, node.id) or stated_type(old_item or (), fold(column.name))
        new_type = stated_type(new_item or (), fold(column.name)) or _new_type(value)
        if not is_same_type(old_type, new_type, migration.dialect_of(column.table)):
            name = quoted(column.name.text)
            finding.doubts.append(f"The database refuses this if it changes the type of {name}.")


def _judge_value(
    migration: Migration, finding: Finding, column: int, value: Value, *, is_same_text: bool
) -> None:
    finder = migration.finder
    inputs = _inputs_of(migration, column)
    old_origins = set(inputs.start.tolist())
    new_origins = _origins_of(migration, value)
    if is_same_text and old_origins <= new_origins:
        return
    is_plain = _is_plain(value)
    if is_plain and old_origins == new_origins and not inputs.have(Trait.TRANSFORMS).any():
        return
    readers = readers_of(finder, ints([column]))
    if is_plain and old_origins and 0 not in new_origins and old_origins.isdisjoint(new_origins):
        finding.certain.append(readers[~np.isin(readers.holder, list(migration.retired))])
    finding.suspect("{} reads a column that may now have other values.", readers)
    finding.rests_on(ints([column]))


def _must_keep_types(migration: Migration, finding: Finding, view: Table) -> bool:
    """Where OR REPLACE may only add columns, it may not change the type of one either."""
    is_dropped_first = not finding.place.statement.upper().startswith("CREATE")
    return migration.behaviour_of(view).views_only_grow and not is_dropped_first


def _has_same_origins(migration: Migration, column: int, value: Value) -> bool:
    return set(_inputs_of(migration, column).start.tolist()) <= _origins_of(migration, value)


def _origins_of(migration: Migration, value: Value) -> set[int]:
    """The entities that a value comes from, with 0 for a column that the catalog lacks."""
    nodes = [migration.warehouse.origins.get(origin) for origin in value.direct]
    return {node.id if node else 0 for node in nodes}


def _old_type(migration: Migration, column: int) -> str:
    """The type of the column that a view's column showed as it is, or ""."""
    if not _was_plain(migration, column):
        return ""
    (origin,) = migration.reader.properties([int(_inputs_of(migration, column).start[0])]).values()
    return origin.data_type


def _new_type(value: Value) -> str:
    return next(iter(value.direct)).data_type if _is_plain(value) else ""


def _was_plain(migration: Migration, column: int) -> bool:
    inputs = _inputs_of(migration, column)
    return len(np.unique(inputs.start)) == 1 and not inputs.have(Trait.TRANSFORMS).any()


def _inputs_of(migration: Migration, column: int) -> Flows:
    inputs = migration.finder.entering(ints([column]))
    return inputs[(inputs.kind == EdgeKind.DIRECT) & ~inputs.have(Trait.CARRIED | Trait.CALL)]


def _is_plain(value: Value) -> bool:
    return len(value.direct) == 1 and not any(value.direct.values())


def _renames(migration: Migration) -> dict[str, str]:
    """The new name of each stored table and column that the migration renames."""
    renames = {}
    for subject, node in migration.warehouse.origins.items():
        name = fold(subject.name if isinstance(subject, Column) else subject.parts[-1])
        if name != node.name.casefold():
            renames[node.name.casefold()] = name
    return renames
