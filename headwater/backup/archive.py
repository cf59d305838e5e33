"""Making a backup, and putting it back."""

import json
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.apps.registry import Apps
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connections, router, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from catalog.access.accounts import LOCAL_ADMIN
from catalog.access.models import User
from catalog.database import text_index
from catalog.database.bulk import refresh_statistics
from catalog.database.lock import consistent_read, write_lock
from catalog.errors import HeadwaterError
from catalog.models import Claim, Edge, Entity, Revision, SearchText, Text
from catalog.progress import Progress, silent
from headwater.backup import tables
from lineage.exports.drafts import drafted
from lineage.jobs.models import Job

FORMAT = 1
_MANIFEST = "headwater-backup.json"
_NOT_KEPT = "sessions.session"  # a restore signs everyone out


def back_up(path: Path, progress: Progress = silent) -> dict[str, Any]:
    """Headwater may be in use meanwhile."""
    kept = [table for table in _tables(apps) if table._meta.label_lower != _NOT_KEPT]
    with drafted(path) as draft:
        draft.touch(mode=0o600)  # it holds password hashes and signing secrets
        with (
            zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            consistent_read(),
        ):
            manifest: dict[str, Any] = {
                "format": FORMAT,
                "made_at": timezone.now().isoformat(timespec="seconds"),
                "revision": Revision.next_id() - 1,
                "migrations": MigrationLoader(None).graph.leaf_nodes(),
                "tables": {},
                "files": [],
            }
            for name in Job.objects.exclude(file="").values_list("file", flat=True):
                if default_storage.exists(name):
                    with (
                        default_storage.open(name) as stored,
                        archive.open(f"files/{name}", "w", force_zip64=True) as file,
                    ):
                        shutil.copyfileobj(stored, file)
                    manifest["files"].append(name)
            for done, table in enumerate(kept):
                progress(f"Saving {table._meta.verbose_name_plural}", done / len(kept))
                with archive.open(tables.member_name(table), "w", force_zip64=True) as file:
                    about = {
                        "columns": tables.column_names(table),
                        "rows": tables.dump(table, file),
                    }
                manifest["tables"][table._meta.label_lower] = about
            archive.writestr(_MANIFEST, json.dumps(manifest, indent=1))
        draft.replace(path)
    return _summary(manifest)


def restore(path: Path, progress: Progress = silent, *, replace: bool = False) -> dict[str, Any]:
    """An older release's backup is loaded into that release's tables, then migrated."""
    with _opened(path) as (archive, manifest):
        graph = MigrationLoader(None).graph
        then = [(app, name) for app, name in manifest["migrations"]]
        if manifest["format"] > FORMAT or any(node not in graph.nodes for node in then):
            raise HeadwaterError("A newer Headwater made this backup. Upgrade to restore it.")
        is_older = sorted(then) != graph.leaf_nodes()
        if Revision.objects.exists() or User.objects.exclude(username=LOCAL_ADMIN).exists():
            if is_older:
                raise HeadwaterError(
                    "An older Headwater made this backup. Restore it into an empty one."
                )
            if not replace:
                raise HeadwaterError(
                    "This Headwater is not empty. --yes replaces all that it holds."
                )
        for connection in connections.all() if is_older else ():
            MigrationExecutor(connection).migrate(then)
        try:
            _load(
                archive,
                manifest,
                MigrationLoader(None).project_state(then).apps if is_older else apps,
                progress,
            )
        finally:
            if is_older:
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    refresh_statistics(Text, SearchText, Entity, Claim, Edge)
    return _summary(manifest)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """Every member is checked before anything is changed."""
    with ExitStack() as stack:
        try:
            archive = stack.enter_context(zipfile.ZipFile(path))
            manifest = json.loads(archive.read(_MANIFEST))
            stored = {name.rpartition(".")[0] for name in archive.namelist()}
            missing = [label for label in manifest["tables"] if f"tables/{label}" not in stored]
            if bad := archive.testzip() or next(iter(missing), None):
                raise HeadwaterError(f"{path} is damaged, at {bad}.")
        except OSError as error:
            raise HeadwaterError(
                f"Cannot read {path}: {(error.strerror or 'it is damaged').lower()}."
            ) from None
        except KeyError:
            raise HeadwaterError(
                f"{path} is not a backup. For a bundle or an export, use import."
            ) from None
        except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError) as error:
            raise HeadwaterError(f"{path} is damaged, or is not a backup ({error}).") from None
        yield archive, manifest


def _load(
    archive: zipfile.ZipFile, manifest: dict[str, Any], registry: Apps, progress: Progress
) -> None:
    every = _tables(registry)
    with transaction.atomic(), write_lock():
        _run(every, lambda ops, own: ops.sql_flush(no_style(), [t._meta.db_table for t in own]))
        for done, table in enumerate(every):
            progress(f"Restoring {table._meta.verbose_name_plural}", done / len(every))
            if about := manifest["tables"].get(table._meta.label_lower):
                with archive.open(tables.member_name(table)) as file:
                    tables.load(table, about["columns"], about["rows"], file)
        _run(every, lambda ops, own: ops.sequence_reset_sql(no_style(), own))
        text_index.rebuild()
        for name in manifest["files"]:
            if not default_storage.exists(name):
                with archive.open(f"files/{name}") as file:
                    default_storage.save(name, File(file))


def _run(every: list[tables.Table], statements: Any) -> None:
    for connection in connections.all():
        own = [table for table in every if router.db_for_write(table) == connection.alias]
        with connection.cursor() as cursor:
            for statement in statements(connection.ops, own):
                cursor.execute(statement)


def _tables(registry: Apps) -> list[tables.Table]:
    return [
        table for table in registry.get_models(include_auto_created=True) if not table._meta.proxy
    ]


def _summary(manifest: dict[str, Any]) -> dict[str, Any]:
    rows = sum(about["rows"] for about in manifest["tables"].values())
    return {"revision": manifest["revision"], "made_at": manifest["made_at"], "rows": rows}
