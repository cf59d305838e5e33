"""Routes the catalog's tables to a SQLite file of their own, so that imports block no others."""

from typing import Any

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.backends.base.base import BaseDatabaseWrapper

CATALOG = "catalog"


def catalog_alias() -> str:
    return CATALOG if CATALOG in settings.DATABASES else DEFAULT_DB_ALIAS


def catalog_connection() -> BaseDatabaseWrapper:
    return connections[catalog_alias()]


def _alias_of(app_label: str) -> str:
    return catalog_alias() if app_label == CATALOG else DEFAULT_DB_ALIAS


class CatalogRouter:
    def db_for_read(self, model: type[models.Model], **hints: Any) -> str:
        return _alias_of(model._meta.app_label)

    db_for_write = db_for_read

    def allow_migrate(self, db: str, app_label: str, **hints: Any) -> bool:
        return db == _alias_of(app_label)
