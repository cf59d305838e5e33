"""Tells whether a lake's table still has the layout that its settings describe."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypedDict

from django.db.models import Max, Min
from django.utils import timezone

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
    column_definitions,
    create_tables,
    stored_types,
    table_name,
)
from lineage.lake.transfer import checked_dataset

_CHANGED = "It has changed since it was deployed."


@dataclass(frozen=True, kw_only=True)
class Deployment:
    reason: str  # why it is due; empty if it is not
    deployed_at: datetime | None
    statements: list[str]
    client_table: str

    @property
    def is_due(self) -> bool:
        return bool(self.reason)


class TableLayout(TypedDict):
    """The settings that a deployment depends on. It is stored, so its keys must stay."""

    table: str
    columns: dict[str, str]
    partitions: list[str]
    format: str
    view: str
    changes: bool
    recreated: bool


def deployment_of(reader: CatalogReader, entity: int) -> Deployment:
    """Whether and why the dataset's table must be deployed, and the statements that do it."""
    dataset = checked_dataset(reader, entity)
    layout = _layout_of(dataset)
    deployed, deployed_at = _last_deployment(reader, entity, dataset)
    statements = create_tables(dataset)
    if not deployed:
        reason = _CHANGED if deployed_at else "It has not been deployed."
    elif _is_up_to_date(deployed, layout):
        reason = ""
    else:
        reason, alterations = _difference(dataset, deployed, layout)
        statements += alterations
    if reason and layout["recreated"] and not layout["view"]:
        drops = [f"DROP TABLE IF EXISTS {table_name(dataset, suffix)}" for suffix in ("", CHANGES)]
        statements = drops + create_tables(dataset)
        reason += " Deploying it drops the table, with its rows."
    return Deployment(
        reason=reason,
        deployed_at=deployed_at,
        statements=statements,
        client_table=client_table(dataset),
    )


def record_deployment(reader: CatalogReader, entity: int, editor: Editor) -> None:
    """Record that the table has been deployed with its present settings."""
    reader.require_curatable([entity])
    layout = _layout_of(checked_dataset(reader, entity))
    with write_lock(wait=editor.wait):
        Intake.objects.update_or_create(
            entity_id=entity, defaults={"deployed": layout, "deployed_at": timezone.now()}
        )


def _layout_of(dataset: Dataset) -> TableLayout:
    settings = dataset.settings
    return TableLayout(
        table=table_name(dataset),
        columns=stored_types(dataset),
        partitions=[column.name for column in dataset.partition_columns],
        format=settings.table_format,
        view=settings.view_definition,
        changes=settings.generate_delta_table,
        recreated=settings.re_create_table_on_deployment,
    )


def _last_deployment(
    reader: CatalogReader, entity: int, dataset: Dataset
) -> tuple[TableLayout | None, datetime | None]:
    """The layout that was last deployed, if that is known, and the time."""
    intakes = Intake.objects.filter(entity__in=with_former_ids(entity), deployed_at__isnull=False)
    if last := intakes.order_by("deployed_at").last():
        return last.deployed, last.deployed_at
    settings = dataset.settings
    if not settings.last_deployed:
        return None, None

    # An imported LastDeployed holds until the dataset or one of its columns changes here.
    deployed_at = _parse_time(settings.last_deployed)
    updated_at = _parse_time(settings.last_updated or "0001-01-01")
    if updated_at > deployed_at or _has_changed_since_import(reader, entity):
        return None, deployed_at
    layout = _layout_of(dataset)
    layout["recreated"] = False
    return layout, deployed_at


def _has_changed_since_import(reader: CatalogReader, entity: int) -> bool:
    claims = Claim.objects.filter(entity__in=among(reader.descendants([entity])))
    revisions = claims.aggregate(first=Min("since"), last=Max("since"), ended=Max("until"))
    return bool(revisions["first"] != revisions["last"] or revisions["ended"])


def _parse_time(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _is_up_to_date(deployed: TableLayout, layout: TableLayout) -> bool:
    """Whether nothing has changed, except perhaps that ReCreateTableOnDeployment was turned off."""
    if deployed["recreated"]:
        deployed = {**deployed, "recreated": layout["recreated"]}
    return deployed == layout


def _difference(dataset: Dataset, old: TableLayout, new: TableLayout) -> tuple[str, list[str]]:
    """What has changed, in words, and the statements to run after creating what is missing."""
    if old["table"] != new["table"] or new["view"] or new["recreated"]:
        return _CHANGED, []
    can_be_altered = (
        old["columns"].items() <= new["columns"].items()
        and old["partitions"] == new["partitions"]
        and old["format"] == new["format"]
        and not old["view"]
    )
    if not can_be_altered:
        return "It has changed in a way that needs ReCreateTableOnDeployment.", []
    added = {name: kind for name, kind in new["columns"].items() if name not in old["columns"]}
    if not added:
        return "Its GenerateDeltaTable has changed since it was deployed.", []
    suffixes = ["", CHANGES] if old["changes"] and new["changes"] else [""]
    statements = [
        f"ALTER TABLE {table_name(dataset, suffix)} ADD COLUMNS {column_definitions(added)}"
        for suffix in suffixes
    ]
    return "It has gained columns since it was deployed.", statements
