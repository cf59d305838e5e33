from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from headwater.api.authentication import view_of
from headwater.api.permissions import AdminView
from headwater.api.v1.shapes import ADMIN_REFUSALS, REFUSALS, Paging, Shape, page_of
from lineage.health.checks import CHECKS, health_as_json
from lineage.jobs.workers import system_status


class HealthQuery(Paging):
    kind = serializers.ListField(child=serializers.ChoiceField(list(CHECKS)), default=list)


class Finding(Shape):
    kind = serializers.CharField()
    path = serializers.CharField(help_text="Empty for a source or an import.")
    message = serializers.CharField()


class Health(Shape):
    totals = serializers.DictField(child=serializers.IntegerField())
    findings = Finding(many=True)
    coverage = serializers.ListField(child=serializers.DictField())


@extend_schema(parameters=[HealthQuery], responses={200: Health, **REFUSALS})
@api_view(["GET"])
def health(request: Request) -> Response:
    """What may be wrong or missing. Each kind is paged."""
    query = HealthQuery.of_query(request)
    return Response(health_as_json(view_of(request), query["kind"], page_of(query)))


class SystemStatus(Shape):
    workers = serializers.ListField(child=serializers.DictField())
    queue_answers = serializers.BooleanField()
    jobs_running = serializers.IntegerField()
    jobs_waiting = serializers.IntegerField()
    events_waiting = serializers.IntegerField()


class StatusView(AdminView):
    @extend_schema(responses={200: SystemStatus, **ADMIN_REFUSALS})
    def get(self, request: Request) -> Response:
        """Which workers are alive, and what waits for them."""
        return Response(system_status().as_json())
