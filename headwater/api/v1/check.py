from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from headwater.api.authentication import view_of
from headwater.api.serializers import READ_ERRORS, SqlChoices, validated
from headwater.api.v1.impact import ImpactRow
from lineage.check import VERDICTS
from lineage.formats.base import SqlOptions
from lineage.serializers import BaseSerializer, EntitySerializer


def _texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


class MigrationFile(BaseSerializer):
    name = serializers.CharField()
    sql = serializers.CharField(trim_whitespace=False, allow_blank=True)


class Migration(SqlChoices):
    sql = serializers.CharField(trim_whitespace=False, required=False)
    files = MigrationFile(many=True, required=False, help_text="In place of `sql`, in their order.")


class Breakage(EntitySerializer):
    why = serializers.CharField()
    owners = _texts()
    tags = _texts()


class SchemaChange(BaseSerializer):
    statement = serializers.CharField()
    file = serializers.CharField()
    line = serializers.IntegerField()
    action = serializers.CharField(help_text="drop, rename, change type or unknown.")
    verdict = serializers.ChoiceField(VERDICTS)
    reasons = _texts(help_text="What is not known.")
    entity = EntitySerializer(allow_null=True)
    owners = _texts()
    tags = _texts()
    breaks = Breakage(many=True)
    hidden_breaks = serializers.IntegerField()
    affected = ImpactRow(many=True)
    hidden = serializers.IntegerField()


class Check(BaseSerializer):
    verdict = serializers.ChoiceField(VERDICTS)
    revision = serializers.IntegerField()
    changes = SchemaChange(many=True)


@extend_schema(request=Migration, responses={200: Check, **READ_ERRORS})
@api_view(["POST"])
def check(request: Request) -> Response:
    """What a migration will break. It changes nothing."""
    from lineage.check.verdicts import check_migration  # sqlglot is slow to import

    given = validated(Migration, request.data)
    files = [(file["name"], file["sql"]) for file in given.pop("files", [])]
    files += [("migration.sql", given.pop("sql"))] if "sql" in given else []
    return Response(check_migration(view_of(request), files, SqlOptions(**given)).as_json())


urlpatterns = [
    path("check", check),
]
