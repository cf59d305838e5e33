"""Registering delivered files, and keeping their state."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from typing import Any

from django.db.models import F

from catalog.arrays import ints
from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, NotFoundError, check_definition_name, quoted
from catalog.lake.patterns import date_in, matches
from catalog.lake.settings import DatasetSettings
from catalog.models import Asset, AssetPart, Intake
from catalog.read.lake import all_settings
from catalog.read.reader import CatalogReader
from catalog.snapshot.redirects import follow_redirects, with_former_ids
from catalog.words import join_phrases
from catalog.write.editor import Editor

_NAME_LENGTH = 500
_MOST_PARTS = 10_000

Parts = Mapping[str, int | None]  # each part's size


def base_name(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/"))[-1]


def status_named(word: str) -> Asset.Status:
    """By id, by Sidra's name or by ours."""
    for status in Asset.Status:
        if word.casefold() in (str(status.value), status.label.casefold(), status.name.lower()):
            return status
    raise HeadwaterError(f"The status {quoted(word)} is none of {', '.join(Asset.Status.labels)}.")


def find_dataset(reader: CatalogReader, file_name: str, day: date | None) -> tuple[int, date]:
    """Without a day, each pattern's groups give one."""
    named = {}
    for entity, settings in all_settings(reader).items():
        with suppress(HeadwaterError):  # another format may have stored a faulty pattern
            if settings.regular_expression and matches(settings.regular_expression, file_name):
                named[entity] = settings
    if not named:
        raise HeadwaterError(f"No dataset's RegularExpression matches {quoted(file_name)}.")
    days = {
        e: found
        for e, s in named.items()
        if (found := day or date_in(s.regular_expression, file_name))
    }
    if not days:
        raise HeadwaterError(f"The name {quoted(file_name)} does not tell its date. Give the date.")
    valid = [
        e for e, d in days.items() if named[e].start_valid_date <= d <= named[e].end_valid_date
    ]
    if len(valid) == 1:
        return valid[0], days[valid[0]]
    shown = join_phrases(
        [f"{e.path} ({_validity(named[e.id])})" for e in reader.describe(valid or list(named))]
    )
    if valid:
        raise HeadwaterError(f"{quoted(file_name)} matches several datasets: {shown}.")
    raise HeadwaterError(f"{quoted(file_name)} matches {shown}, but not on {min(days.values())}.")


def _validity(settings: DatasetSettings) -> str:
    start = f" from {settings.start_valid_date}" * (settings.start_valid_date != date.min)
    end = f" to {settings.end_valid_date}" * (settings.end_valid_date != date.max)
    return f"valid{start}{end}" if start or end else "always valid"


def register(
    reader: CatalogReader, path: str, day: date | None, state: Mapping[str, Any], editor: Editor
) -> Asset:
    """The same name and date again is the same asset. `state` is as for `update`."""
    name = check_definition_name("a file", base_name(path), _NAME_LENGTH)
    entity, day = find_dataset(reader, name, day)
    reader.require_curatable([entity])
    with write_lock(wait=editor.wait):
        asset = Asset.objects.filter(
            entity__in=with_former_ids(entity), date=day, name=name
        ).first()
        asset = asset or Asset(entity_id=entity, date=day, name=name)
        _save(asset, {"source_path": path} | dict(state) if path != name else state)
    return asset


def update(reader: CatalogReader, asset_id: int, state: Mapping[str, Any], editor: Editor) -> Asset:
    """`state` has any of the asset's fields, and `parts` to add."""
    with write_lock(wait=editor.wait):
        _save(asset := _to_change(reader, asset_id), state)
    return asset


def remove(reader: CatalogReader, asset_id: int, editor: Editor) -> None:
    with write_lock(wait=editor.wait):
        asset = _to_change(reader, asset_id)
        _count(asset.entity_id, -1, -(asset.byte_size or 0))
        asset.delete()


def asset_in(reader: CatalogReader, asset_id: int) -> Asset:
    asset = Asset.objects.filter(pk=asset_id).first() if asset_id < 2**63 else None
    if (
        asset
        and (entity := dataset_of(reader, asset)) < len(reader.visible)
        and reader.visible[entity]
    ):
        return asset
    raise NotFoundError("There is no such asset.")


def dataset_of(reader: CatalogReader, asset: Asset) -> int:
    return int(follow_redirects(ints([asset.entity_id]), reader.revision)[0])


def _to_change(reader: CatalogReader, asset_id: int) -> Asset:
    reader.require_curatable([dataset_of(reader, asset := asset_in(reader, asset_id))])
    return asset


def _save(asset: Asset, state: Mapping[str, Any]) -> None:
    is_new, size_before = asset.pk is None, asset.byte_size or 0
    given: Parts = state.get("parts") or {}
    parts = {
        check_definition_name("a part", name, _NAME_LENGTH): size for name, size in given.items()
    }
    if parts:
        parts = ({} if is_new else dict(asset.parts.values_list("name", "byte_size"))) | parts
        if len(parts) > _MOST_PARTS:
            raise HeadwaterError(f"An asset may have at most {_MOST_PARTS:,} parts.")
        asset.byte_size = sum(filter(None, parts.values())) or asset.byte_size
    for field in state.keys() - {"parts"}:
        setattr(asset, field, state[field])
    asset.save()
    if parts:
        asset.parts.all().delete()
        AssetPart.objects.bulk_create(
            AssetPart(asset=asset, name=name, byte_size=size) for name, size in parts.items()
        )
    _count(asset.entity_id, int(is_new), (asset.byte_size or 0) - size_before)


def _count(entity: int, assets: int, byte_size: int) -> None:
    intake, _ = Intake.objects.get_or_create(entity_id=entity)
    Intake.objects.filter(pk=intake.pk).update(
        assets=F("assets") + assets, byte_size=F("byte_size") + byte_size
    )
