from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from headwater.api.authentication import view_of
from headwater.api.pagination import PageQuery, page_in
from headwater.api.permissions import AdminView
from headwater.api.serializers import ADMIN_ERRORS, READ_ERRORS, validated_query
from lineage.health.checks import CHECKS, health_as_json
from lineage.health.status import system_status
from lineage.serializers import BaseSerializer


class HealthQuery(PageQuery):
    kind = serializers.ListField(child=serializers.ChoiceField(list(CHECKS)), default=list)


class Finding(BaseSerializer):
    kind = serializers.CharField()
    path = serializers.CharField(help_text="Empty for a source or an import.")
    message = serializers.CharField()


class Health(BaseSerializer):
    totals = serializers.DictField(child=serializers.IntegerField())
    findings = Finding(many=True)
    coverage = serializers.ListField(child=serializers.DictField())


@extend_schema(parameters=[HealthQuery], responses={200: Health, **READ_ERRORS})
@api_view(["GET"])
def health(request: Request) -> Response:
    """What may be wrong or missing. Each kind is paged."""
    query = validated_query(HealthQuery, request)
    return Response(health_as_json(view_of(request), query["kind"], page_in(query)))


class SystemStatus(BaseSerializer):
    workers = serializers.ListField(child=serializers.DictField())
    queue_answers = serializers.BooleanField()
    jobs_running = serializers.IntegerField()
    jobs_waiting = serializers.IntegerField()
    events_waiting = serializers.IntegerField()


class StatusView(AdminView):
    @extend_schema(responses={200: SystemStatus, **ADMIN_ERRORS})
    def get(self, request: Request) -> Response:
        """Which workers are alive, and what waits for them."""
        return Response(system_status().as_json())


urlpatterns = [
    path("health", health),
    path("status", StatusView.as_view()),
]
