from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.entities.naming import resolve
from catalog.limits import LARGEST_NUMBER
from headwater.api.authentication import view_of
from headwater.api.v1.shapes import REFUSALS, At, Entity, Paging, Shape
from lineage.graph.steps import Effect
from lineage.impact.answer import Question, impact_of


class ImpactQuery(Paging, At):
    entity = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False),
        allow_empty=False,
        help_text="A path or a dotted tail. Repeat it to ask about several at once.",
    )
    direction = serializers.ChoiceField(["downstream", "upstream"], default="downstream")
    depth = serializers.IntegerField(min_value=0, max_value=LARGEST_NUMBER, required=False)
    effect = serializers.ListField(child=serializers.ChoiceField(Effect.words()), required=False)
    why = serializers.BooleanField(default=False, help_text="Add the path that explains each row.")


class PathStep(Shape):
    id = serializers.IntegerField(allow_null=True)
    path = serializers.CharField(help_text='"hidden" for what the caller may not see.')
    effect = serializers.ChoiceField(Effect.words(), allow_null=True)


class ImpactRow(Entity):
    effect = serializers.ChoiceField(Effect.words())
    hops = serializers.IntegerField()
    why = PathStep(many=True, required=False)


class ImpactPage(Shape):
    revision = serializers.IntegerField(help_text="Pass it as `at` to page through one answer.")
    total = serializers.IntegerField()
    hidden = serializers.IntegerField(help_text="Reached, but not for the caller to see.")
    results = ImpactRow(many=True)


@extend_schema(parameters=[ImpactQuery], responses={200: ImpactPage, **REFUSALS})
@api_view(["GET"])
def impact(request: Request) -> Response:
    """Everything downstream or upstream of an entity, nearest first."""
    query = ImpactQuery.of_query(request)
    view = view_of(request, query.get("at"))
    question = Question(
        entities=tuple(resolve(view, name) for name in query["entity"]),
        upstream=query["direction"] == "upstream",
        depth=query.get("depth"),
        effects=tuple(map(Effect.from_word, query.get("effect", ()))),
    )
    answer = impact_of(view, question)
    page = answer.page(query["offset"], query["limit"])
    return Response(answer.as_json(page, explain=query["why"]))
