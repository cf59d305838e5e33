from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from headwater.api.base import BaseAPIView
from headwater.api.serializers import READ_ERRORS, SqlChoices
from lineage.check.serializers import CheckSerializer
from lineage.formats.base import SqlOptions
from lineage.serializers import BaseSerializer


class MigrationFileSerializer(BaseSerializer):
    name = serializers.CharField()
    sql = serializers.CharField(trim_whitespace=False, allow_blank=True)


class MigrationSerializer(SqlChoices):
    sql = serializers.CharField(trim_whitespace=False, required=False)
    files = MigrationFileSerializer(
        many=True, required=False, help_text="Instead of `sql`, in their order."
    )
    strict = serializers.BooleanField(
        default=False, help_text="Count SQL that was never given as a doubt too."
    )


class CheckView(BaseAPIView):
    @extend_schema(request=MigrationSerializer, responses={200: CheckSerializer, **READ_ERRORS})
    def post(self, request: Request) -> Response:
        """What a migration will break. It changes nothing."""
        from lineage.check.verdicts import check_migration  # sqlglot is slow to import

        given = self.body(MigrationSerializer)
        files = [(file["name"], file["sql"]) for file in given.pop("files", [])]
        if "sql" in given:
            files.append(("migration.sql", given.pop("sql")))
        strict = given.pop("strict")
        result = check_migration(self.reader, files, SqlOptions(**given), strict=strict)
        return self.respond(CheckSerializer, result)


urlpatterns = [
    path("check", CheckView.as_view()),
]
