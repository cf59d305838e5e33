from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.limits import LARGEST_NUMBER
from catalog.vocabulary import Effect
from headwater.api.authentication import view_of
from headwater.api.pagination import PageQuery
from headwater.api.serializers import READ_ERRORS, MomentQuery, validated_query
from lineage.impact.answer import ImpactQuestion, impact_of
from lineage.serializers import BaseSerializer, EntitySerializer


class ImpactQuery(PageQuery, MomentQuery):
    entity = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False),
        allow_empty=False,
        help_text="A path or a dotted tail. Repeat it to ask about several at once.",
    )
    direction = serializers.ChoiceField(["downstream", "upstream"], default="downstream")
    depth = serializers.IntegerField(min_value=0, max_value=LARGEST_NUMBER, required=False)
    effect = serializers.ListField(child=serializers.ChoiceField(Effect.words()), required=False)
    why = serializers.BooleanField(default=False, help_text="Add the path that explains each row.")


class PathStep(BaseSerializer):
    id = serializers.IntegerField(allow_null=True)
    path = serializers.CharField(help_text='"hidden" for what the caller may not see.')
    effect = serializers.ChoiceField(Effect.words(), allow_null=True)


class ImpactRow(EntitySerializer):
    effect = serializers.ChoiceField(Effect.words())
    hops = serializers.IntegerField()
    why = PathStep(many=True, required=False)


class ImpactPage(BaseSerializer):
    revision = serializers.IntegerField(help_text="Pass it as `at` to page through one answer.")
    total = serializers.IntegerField()
    hidden = serializers.IntegerField(help_text="Reached, but not for the caller to see.")
    results = ImpactRow(many=True)


@extend_schema(parameters=[ImpactQuery], responses={200: ImpactPage, **READ_ERRORS})
@api_view(["GET"])
def impact(request: Request) -> Response:
    """Everything downstream or upstream of an entity, nearest first."""
    query = validated_query(ImpactQuery, request)
    reader = view_of(request, query.get("at"))
    question = ImpactQuestion(
        entities=tuple(reader.resolve(name) for name in query["entity"]),
        upstream=query["direction"] == "upstream",
        depth=query.get("depth"),
        effects=tuple(map(Effect.from_word, query.get("effect", ()))),
    )
    answer = impact_of(reader, question)
    page = answer.page(query["offset"], query["limit"])
    return Response(answer.as_json(page, explain=query["why"]))


urlpatterns = [
    path("impact", impact),
]
