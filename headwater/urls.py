from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, connections
from django.http import HttpRequest, JsonResponse
from django.urls import include, path

import headwater.celery  # noqa: F401 - requests queue jobs through this app


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        for connection in connections.all():
            with connection.cursor() as cursor:
                cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"status": "the database does not answer"}, status=503)
    return JsonResponse({"status": "ok"})


urlpatterns = [
    path("healthz", healthz),
    path("api/v1/", include("headwater.api.v1.urls")),
    path("api/atlas/v2/", include("headwater.integrations.atlas.urls")),
    path("v3/", include("headwater.integrations.cdap.urls")),
    path("", include("frontend.urls")),
]
handler500 = "headwater.outages.server_error"
