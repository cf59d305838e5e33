"""Whether the lake's table still has the shape that the settings describe."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from django.db.models import Max, Min
from django.utils import timezone

from catalog.arrays import ints
from catalog.database.bulk import among
from catalog.database.lock import write_lock
from catalog.lake.settings import Dataset
from catalog.models import Claim, Intake
from catalog.read.reader import CatalogReader
from catalog.snapshot.redirects import with_former_ids
from catalog.write.editor import Editor
from lineage.lake.tables import (
    CHANGES,
    client_table,
    create_tables,
    definitions,
    stored_type,
    table_name,
)
from lineage.lake.transfer import sound_dataset


@dataclass(frozen=True)
class Deployment:
    reason: str  # why it is due; empty if it is not
    deployed_at: datetime | None
    statements: list[str]
    client_table: str

    def as_json(self) -> dict[str, Any]:
        when = self.deployed_at and self.deployed_at.isoformat()
        return vars(self) | {"due": bool(self.reason), "deployed_at": when}


def _shape(dataset: Dataset) -> dict[str, Any]:
    given = dataset.settings
    return {
        "table": table_name(dataset),
        "columns": {column.name: stored_type(column) for column in dataset.columns},
        "partitions": [c.name for c in dataset.columns if c.settings.is_partition_column],
        "format": given.table_format,
        "view": given.view_definition,
        "changes": given.generate_delta_table,
        "recreated": given.re_create_table_on_deployment,
    }


def deployment_of(reader: CatalogReader, entity: int) -> Deployment:
    dataset = sound_dataset(reader, entity)
    intakes = Intake.objects.filter(entity__in=with_former_ids(entity), deployed_at__isnull=False)
    last, shape = intakes.order_by("deployed_at").last(), _shape(dataset)
    then, when = (
        (last.deployed, last.deployed_at) if last else _as_imported(reader, entity, dataset)
    )
    statements, reason = create_tables(dataset), ""
    if not then:
        reason = "It has changed since it was deployed." if when else "It has not been deployed."
    elif then | {"recreated": then["recreated"] and shape["recreated"]} != shape:
        reason, more = _difference(dataset, then, shape)
        statements += more
    if reason and shape["recreated"] and not shape["view"]:
        drops = [f"DROP TABLE IF EXISTS {table_name(dataset, end)}" for end in ("", CHANGES)]
        statements = drops + create_tables(dataset)
        reason += " Deploying it drops the table, with its rows."
    return Deployment(reason, when, statements, client_table(dataset))


def _as_imported(
    reader: CatalogReader, entity: int, dataset: Dataset
) -> tuple[dict[str, Any] | None, datetime | None]:
    """LastDeployed holds until the dataset or one of its columns changes here."""
    given = dataset.settings
    if not given.last_deployed:
        return None, None
    deployed, updated = (
        _moment(t) for t in (given.last_deployed, given.last_updated or "0001-01-01")
    )
    claims = Claim.objects.filter(entity__in=among(reader.descendants(ints([entity]))))
    span = claims.aggregate(first=Min("since"), last=Max("since"), ended=Max("until"))
    is_current = updated <= deployed and span["first"] == span["last"] and not span["ended"]
    return _shape(dataset) | {"recreated": False} if is_current else None, deployed


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _difference(
    dataset: Dataset, then: dict[str, Any], now: dict[str, Any]
) -> tuple[str, list[str]]:
    """In words, and as the statements that follow the creation of whatever is missing."""
    if then["table"] != now["table"] or now["view"] or now["recreated"]:
        return "It has changed since it was deployed.", []
    is_kept = then["columns"].items() <= now["columns"].items()
    if not is_kept or any(then[part] != now[part] for part in ("partitions", "format", "view")):
        return "It has changed in a way that needs ReCreateTableOnDeployment.", []
    added = {name: kind for name, kind in now["columns"].items() if name not in then["columns"]}
    tables = ["", CHANGES] if then["changes"] and now["changes"] else [""]
    statements = [
        f"ALTER TABLE {table_name(dataset, end)} ADD COLUMNS {definitions(added)}" for end in tables
    ]
    if added:
        return "It has gained columns since it was deployed.", statements
    return "Its GenerateDeltaTable has changed since it was deployed.", []


def mark_deployed(reader: CatalogReader, entity: int, editor: Editor) -> None:
    reader.require_curatable([entity])
    state = {"deployed": _shape(sound_dataset(reader, entity)), "deployed_at": timezone.now()}
    with write_lock(wait=editor.wait):
        Intake.objects.update_or_create(entity_id=entity, defaults=state)
