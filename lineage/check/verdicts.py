"""Reads a migration and gives a verdict on each change that it makes."""

from dataclasses import replace

from catalog.errors import HeadwaterError
from catalog.read.lookup import SnapshotLookup
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Role
from catalog.words import pluralise
from lineage.check.dependents import Dependency, Dependents
from lineage.check.results import BREAKS, SAFE, UNKNOWN, Breakage, CheckedChange, CheckResult
from lineage.formats.base import SqlOptions
from lineage.formats.resolver import EntityResolver
from lineage.formats.sql.alterations import Action
from lineage.formats.sql.batch import open_warehouse
from lineage.formats.sql.dialects import guess_dialect, known_dialect, rules_of
from lineage.formats.sql.migration import Migration, SchemaChange, read_migration
from lineage.formats.sql.model import Script
from lineage.impact.answer import Impact, ImpactQuestion, ImpactRow, impact_of
from lineage.tags.entity_tags import entity_tags_of

_NAMES_PER_DOUBT = 5
_MAY_BE_HIDDEN = "Part of the catalog is hidden from you, and it may be there."


def check_migration(
    reader: CatalogReader, files: list[tuple[str, str]], options: SqlOptions
) -> CheckResult:
    """Tell what a migration will break. `files` are names and texts, in the order that they run."""
    if not any(text.strip() for _, text in files):
        raise HeadwaterError("There is no SQL to check.")
    migration = _read(reader, files, options)
    # What the user may not see breaks too, so dependents are sought in the whole catalog.
    whole_catalog = CatalogReader.unrestricted(reader.snapshot)
    changes = [
        _check_change(reader, change, Dependents(whole_catalog, migration.redefined))
        for change in migration.changes
    ]
    for miss in migration.misses:
        if reader.restricted and not (miss.node and reader.can_see(miss.node.id)):
            changes.append(_with_verdict(miss, [_MAY_BE_HIDDEN]))
    return CheckResult(changes, reader.revision)


def _read(reader: CatalogReader, files: list[tuple[str, str]], options: SqlOptions) -> Migration:
    resolver = EntityResolver(SnapshotLookup.for_reader(reader))
    if options.provider:
        providers = [options.provider]
    else:
        providers = [provider.name for provider in resolver.children(resolver.root)]
    dialects = set(filter(None, map(known_dialect, providers)))
    usual_dialect = dialects.pop() if len(dialects) == 1 else None
    dialect = options.dialect or guess_dialect([text for _, text in files], usual_dialect)
    warehouse, _ = open_warehouse(rules_of(dialect), resolver, options)
    return read_migration([Script(name, text) for name, text in files], warehouse)


def _check_change(
    reader: CatalogReader, change: SchemaChange, dependents: Dependents
) -> CheckedChange:
    target = change.node
    if target is None:
        reasons = [change.unresolved_reason]
        if reader.restricted and change.action != Action.UNKNOWN:
            reasons.append(_MAY_BE_HIDDEN)
        return _with_verdict(change, reasons)
    entity = target.id
    if not reader.can_see(entity):
        return _with_verdict(change, ["You may see only a part of it."])

    if target.role == Role.FIELD:
        dependents.add_column(entity)
    else:
        dependents.add_dataset(entity, only_views=change.is_recreated)
    visible = {
        dependent: dependency
        for dependent, dependency in dependents.broken.items()
        if reader.can_see(dependent)
    }
    hidden_breaks = len(dependents.broken) - len(visible)
    whys = {
        dependent: _why(reader, dependency)
        for dependent, dependency in visible.items()
        if dependent != entity
    }
    # The changed entity is described along with the others, which saves its own queries.
    changed, *breaks = _describe(reader, {entity: "", **whys})
    breaks.sort(key=lambda breakage: (breakage.entity.role == "process", breakage.entity.path))
    impact = impact_of(reader, ImpactQuestion((entity,)))
    reasons = _doubts_in_words(reader, dependents)
    return replace(
        _with_verdict(change, reasons, has_breaks=bool(breaks or hidden_breaks)),
        entity=changed.entity,
        owners=changed.owners,
        tags=changed.tags,
        breaks=breaks,
        hidden_breaks=hidden_breaks,
        affected=_affected(impact, breaks),
        hidden=impact.hidden,
    )


def _with_verdict(
    change: SchemaChange, doubts: list[str], *, has_breaks: bool = False
) -> CheckedChange:
    """A change with its verdict and the reasons for that, and as yet no entities."""
    reasons = doubts
    if change.is_still_read:
        verdict = BREAKS
        reasons = ["A view that this migration makes reads it.", *doubts]
    elif has_breaks:
        verdict = BREAKS
    elif doubts:
        verdict = UNKNOWN
    else:
        verdict = SAFE
    return CheckedChange(
        statement=change.statement,
        file=change.file,
        line=change.line,
        action=change.action.value,
        verdict=verdict,
        reasons=reasons,
    )


def _describe(reader: CatalogReader, whys: dict[int, str]) -> list[Breakage]:
    """Add to each entity's reason for breaking its name, owners and tags."""
    entities = list(whys)
    owners = reader.owners(entities)
    tags = entity_tags_of(reader).held_by(entities)
    return [
        Breakage(
            entity=entity,
            why=whys[entity.id],
            owners=owners[entity.id],
            tags=list(map(str, tags[entity.id])),
        )
        for entity in reader.describe(entities)
    ]


def _affected(impact: Impact, breaks: list[Breakage]) -> list[ImpactRow]:
    """All that lies downstream of the changed entity, after the scripts that write it."""
    downstream = impact.rows(impact.reached)
    listed = {row.entity.id for row in downstream}
    listed |= {row.entity.rolls_up_to.id for row in downstream}
    unlisted = [breakage.entity for breakage in breaks if breakage.entity.id not in listed]
    return [ImpactRow(entity, "direct", 1) for entity in unlisted] + downstream


def _why(reader: CatalogReader, dependency: Dependency) -> str:
    """Such as "reads orders.total"."""
    name = _short_name(reader, dependency.needed, if_hidden="something hidden")
    return f"{dependency.need.value} {name}"


def _doubts_in_words(reader: CatalogReader, dependents: Dependents) -> list[str]:
    sentences: list[str] = []
    for doubt, entities in dependents.doubts.items():
        named = list(entities)[:_NAMES_PER_DOUBT]
        names = [_short_name(reader, entity, if_hidden="Something hidden") for entity in named]
        sentences += [doubt.value.format(name) for name in dict.fromkeys(names)]
        if more := len(entities) - len(named):
            sentences.append(f"The same holds for {pluralise(more, 'other')}.")
    return sentences


def _short_name(reader: CatalogReader, entity_id: int, *, if_hidden: str) -> str:
    """A script's own name, or the last two names of a path, without its provider."""
    if not reader.can_see(entity_id):
        return if_hidden
    entity = reader.describe_one(entity_id)
    return entity.name if entity.role == "process" else ".".join(entity.parts[1:][-2:])
