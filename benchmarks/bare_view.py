"""The baseline for events: a Django view that stores each body in a row, on the same server."""

import socket
import sys

import django
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.urls import path
from waitress.server import create_server


def store(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO event (body) VALUES (%s)", [request.body])
    return HttpResponse(status=202)


urlpatterns = [path("api/v1/lineage", store)]

if __name__ == "__main__":
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": sys.argv[1], "CONN_MAX_AGE": None}
    quiet = {"version": 1, "loggers": {"waitress.queue": {"level": "ERROR"}}}
    settings.configure(
        ROOT_URLCONF=__name__,
        ALLOWED_HOSTS=["*"],
        DATABASES={"default": database | {"OPTIONS": {"timeout": 20}}},
        LOGGING=quiet,
    )
    django.setup()
    with connection.cursor() as setting_up:
        setting_up.execute("PRAGMA journal_mode=WAL")
        setting_up.execute("CREATE TABLE event (id INTEGER PRIMARY KEY, body BLOB)")
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    create_server(get_wsgi_application(), sockets=[listener], threads=8).run()
