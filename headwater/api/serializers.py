"""Parameters and response shapes that several routes share."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from catalog.moments import read_moment
from lineage.serializers import BaseSerializer, EntitySerializer


def validated(serializer: type[serializers.BaseSerializer[Any]], data: Any) -> dict[str, Any]:
    checked = serializer(data=data)
    checked.is_valid(raise_exception=True)
    return dict(checked.validated_data)


def validated_query(
    serializer: type[serializers.BaseSerializer[Any]], request: Request
) -> dict[str, Any]:
    """A parameter that is left empty, as in `depth=&limit=`, counts as not given."""
    given = request.query_params.copy()
    for name, values in request.query_params.lists():
        if not any(values):
            del given[name]
    return validated(serializer, given)


class MomentField(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(help_text="A revision's number, a date or a time.", **options)

    def run_validation(self, *data: Any) -> Any:
        text = super().run_validation(*data)
        return read_moment(text) if text else None


class MomentQuery(BaseSerializer):
    at = MomentField(default=None)


def name_field(**options: Any) -> serializers.CharField:
    """A name may start or end with a space."""
    return serializers.CharField(trim_whitespace=False, **options)


class ErrorSerializer(BaseSerializer):
    detail = serializers.CharField()
    candidates = EntitySerializer(
        many=True, required=False, help_text="What a name could have meant."
    )


READ_ERRORS = {400: ErrorSerializer, 401: ErrorSerializer, 404: ErrorSerializer}
ADMIN_ERRORS = {**READ_ERRORS, 403: ErrorSerializer}
WRITE_ERRORS = {**READ_ERRORS, 403: ErrorSerializer, 409: ErrorSerializer, 503: ErrorSerializer}


class SqlChoices(BaseSerializer):
    dialect = serializers.CharField(required=False, help_text="Of SQL, such as tsql. Else guessed.")
    provider = serializers.CharField(required=False, help_text="The one that holds SQL's tables.")
    schema = serializers.CharField(
        required=False, help_text="Of tables that SQL names without one."
    )


class OfDataset(BaseSerializer):
    entity = name_field(help_text="A dataset.")
