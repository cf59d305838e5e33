"""Parameters and response shapes that several routes share."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from catalog import limits
from catalog.limits import LARGEST_NUMBER
from catalog.snapshot.moments import read_moment
from catalog.vocabulary import Role


class Shape(serializers.Serializer[Any]):
    @classmethod
    def of_query(cls, request: Request) -> dict[str, Any]:
        # A parameter that is left empty, as in `depth=&limit=`, counts as not given.
        given = request.query_params.copy()
        for name, values in request.query_params.lists():
            if not any(values):
                del given[name]
        return cls.of_data(given)

    @classmethod
    def of_data(cls, data: Any) -> dict[str, Any]:
        checked = cls(data=data)
        checked.is_valid(raise_exception=True)
        return dict(checked.validated_data)


class MomentField(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(help_text="A revision's number, a date or a time.", **options)

    def run_validation(self, *data: Any) -> Any:
        text = super().run_validation(*data)
        return read_moment(text) if text else None


class At(Shape):
    at = MomentField(default=None)


def name_field(**options: Any) -> serializers.CharField:
    """A name may start or end with a space."""
    return serializers.CharField(trim_whitespace=False, **options)


def page_of(query: dict[str, Any]) -> slice:
    return slice(query["offset"], query["offset"] + query["limit"])


class Paging(Shape):
    limit = serializers.IntegerField(min_value=0, max_value=limits.PAGE_SIZE, default=100)
    offset = serializers.IntegerField(min_value=0, max_value=LARGEST_NUMBER, default=0)


class Entity(Shape):
    id = serializers.IntegerField()
    path = serializers.CharField()
    parts = serializers.ListField(child=serializers.CharField())
    type = serializers.CharField()
    role = serializers.ChoiceField(Role.words())


class EntityPage(Shape):
    total = serializers.IntegerField(help_text="The number of results on all pages.")
    results = Entity(many=True)


class Refusal(Shape):
    detail = serializers.CharField()
    candidates = Entity(many=True, required=False, help_text="What a name could have meant.")


REFUSALS = {400: Refusal, 401: Refusal, 404: Refusal}
ADMIN_REFUSALS = {**REFUSALS, 403: Refusal}
CURATION_REFUSALS = {**REFUSALS, 403: Refusal, 409: Refusal, 503: Refusal}


class Revised(Shape):
    revision = serializers.IntegerField(allow_null=True, help_text="Null if nothing changed.")


def list_of(row: type[Shape], *, paged: bool = False) -> type[Shape]:
    total = {"total": serializers.IntegerField()} if paged else {}
    return type(f"{row.__name__}List", (Shape,), {**total, "results": row(many=True)})


class SqlChoices(Shape):
    dialect = serializers.CharField(required=False, help_text="Of SQL, such as tsql. Else guessed.")
    provider = serializers.CharField(required=False, help_text="The one that holds SQL's tables.")
    schema = serializers.CharField(
        required=False, help_text="Of tables that SQL names without one."
    )


class OfDataset(Shape):
    entity = name_field(help_text="A dataset.")
