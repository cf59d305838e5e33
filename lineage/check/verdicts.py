"""A migration in, a verdict out: what the command, the page and the route all call."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from catalog.arrays import ints
from catalog.entity import EntityInfo
from catalog.errors import HeadwaterError
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Effect, Role
from catalog.words import pluralise
from lineage.check import BREAKS, SAFE, UNKNOWN, VERDICTS
from lineage.check.dependents import Dependents, Gap, Need
from lineage.formats.base import SqlOptions
from lineage.formats.sql.dialects import guess_dialect, known_dialect, rules_of
from lineage.formats.sql.estate import open_warehouse
from lineage.formats.sql.migration import SchemaChange, read_migration
from lineage.formats.sql.model import Script
from lineage.impact.answer import Impact, ImpactQuestion, ImpactRow, impact_of
from lineage.programs.row_resolver import resolver_for
from lineage.tags.entity_tags import entity_tags_of

_SHOWN_OF_A_KIND = 5


@dataclass(frozen=True)
class Breakage:
    entity: EntityInfo
    why: str
    owners: list[str]
    tags: list[str]

    def as_json(self) -> dict[str, Any]:
        return self.entity.as_json() | {"why": self.why, "owners": self.owners, "tags": self.tags}


@dataclass(frozen=True)
class Judgement:
    change: SchemaChange
    reasons: list[str]  # for not knowing
    subject: Breakage | None = None
    impact: Impact | None = None
    breaks: list[Breakage] = field(default_factory=list)
    hidden_breaks: int = 0

    @property
    def verdict(self) -> str:
        is_broken = self.breaks or self.hidden_breaks or self.change.is_still_read
        return BREAKS if is_broken else UNKNOWN if self.reasons else SAFE

    @cached_property
    def affected(self) -> list[ImpactRow]:
        """All that lies downstream, and the scripts that write it."""
        rows = self.impact.rows(self.impact.reached) if self.impact else []
        listed = {row.entity.id for row in rows} | {row.entity.rolls_up_to.id for row in rows}
        return [
            *(ImpactRow(b.entity, "direct", 1) for b in self.breaks if b.entity.id not in listed),
            *rows,
        ]

    def as_json(self) -> dict[str, Any]:
        change, subject = self.change, self.subject
        still_read = ["A view that this migration makes reads it."] * change.is_still_read
        return {
            "statement": change.statement,
            "file": change.file,
            "line": change.line,
            "action": change.action.value,
            "verdict": self.verdict,
            "reasons": [*still_read, *self.reasons],
            "entity": subject.entity.as_json() if subject else None,
            "owners": subject.owners if subject else [],
            "tags": subject.tags if subject else [],
            "breaks": [breakage.as_json() for breakage in self.breaks],
            "hidden_breaks": self.hidden_breaks,
            "affected": [row.as_json() for row in self.affected],
            "hidden": self.impact.hidden if self.impact else 0,
        }


@dataclass(frozen=True)
class Check:
    judgements: list[Judgement]
    revision: int

    @property
    def verdict(self) -> str:
        return max((j.verdict for j in self.judgements), key=VERDICTS.index, default=SAFE)

    def as_json(self) -> dict[str, Any]:
        changes = [judgement.as_json() for judgement in self.judgements]
        return {"verdict": self.verdict, "revision": self.revision, "changes": changes}


def check_migration(
    reader: CatalogReader, files: list[tuple[str, str]], options: SqlOptions
) -> Check:
    """`files` are names and texts, in the order in which they will run."""
    if not any(text.strip() for _, text in files):
        raise HeadwaterError("There is no SQL to check.")
    places = resolver_for(reader)
    providers = (
        [options.provider] if options.provider else [p.name for p in places.children(places.root)]
    )
    spoken = {dialect for name in providers if (dialect := known_dialect(name))}
    usual = spoken.pop() if len(spoken) == 1 else None
    rules = rules_of(options.dialect or guess_dialect([text for _, text in files], usual))
    warehouse, _ = open_warehouse(rules, places, options)
    migration = read_migration([Script(name, text) for name, text in files], warehouse)
    whole = CatalogReader.unrestricted(reader.revision) if reader.restricted else reader
    judgements = [
        _judge(change, reader, Dependents(whole, migration.redefined))
        for change in migration.changes
    ]
    return Check(judgements, reader.revision)


def _judge(change: SchemaChange, reader: CatalogReader, dependents: Dependents) -> Judgement:
    if change.place is None:
        return Judgement(change, [change.doubt])
    entity, whole = change.place.id, dependents.reader
    if not reader.visible[entity]:
        return Judgement(change, ["You may see only a part of it."])
    if change.place.role == Role.FIELD:
        dependents.add_column(entity)
        reached = impact_of(whole, ImpactQuestion((entity,), effects=(Effect.POSSIBLE,))).reached
        units = np.unique(whole.state.rolls_up_to[reached.entity[reached.hops == 1]]).tolist()
        if not dependents.gaps:
            dependents.gaps = {
                (Gap.POSSIBLE, unit): None for unit in units if unit not in dependents.redefined
            }
    else:
        dependents.add_dataset(entity, only_views=change.is_put_back)
    visible = {unit: need for unit, need in dependents.broken.items() if reader.visible[unit]}
    whys = {entity: ""} | {
        unit: _why(reader, *need) for unit, need in visible.items() if unit != entity
    }
    subject, *breaks = _breakages(reader, whys)
    impact = impact_of(reader, ImpactQuestion((entity,)))
    breaks.sort(key=lambda breakage: (breakage.entity.role == "process", breakage.entity.path))
    return Judgement(
        change,
        _reasons(reader, dependents),
        subject,
        impact,
        breaks,
        len(dependents.broken) - len(visible),
    )


def _why(reader: CatalogReader, need: Need, needed: int) -> str:
    return f"{need.value} {_name_of(reader, needed, 'something hidden')}"


def _name_of(reader: CatalogReader, entity: int, otherwise: str) -> str:
    if not reader.visible[entity]:
        return otherwise
    found = reader.describe_one(entity)
    return found.name if found.role == "process" else ".".join(found.parts[1:][-2:])


def _breakages(reader: CatalogReader, whys: dict[int, str]) -> list[Breakage]:
    entities = ints(list(whys))
    units = reader.state.rolls_up_to[entities]
    known, facts = reader.describe_by_id(entities), reader.properties(np.union1d(entities, units))
    marks = entity_tags_of(reader).marks(entities)
    return [
        Breakage(
            known[entity],
            why,
            facts[entity].owners or facts[unit].owners,
            list(map(str, marks[entity])),
        )
        for (entity, why), unit in zip(whys.items(), units.tolist(), strict=True)
    ]


def _reasons(reader: CatalogReader, dependents: Dependents) -> list[str]:
    reasons: list[str] = []
    for kind in Gap:
        entities = [entity for gap, entity in dependents.gaps if gap == kind]
        names = [
            _name_of(reader, entity, "Something hidden") for entity in entities[:_SHOWN_OF_A_KIND]
        ]
        reasons += dict.fromkeys(map(kind.value.format, names))
        if more := len(entities[_SHOWN_OF_A_KIND:]):
            reasons.append(f"The same holds for {pluralise(more, 'other')}.")
    return reasons
