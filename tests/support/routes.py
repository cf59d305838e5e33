import re
import uuid

from django.urls import URLResolver, get_resolver

OPEN_TO_ALL = {"healthz", "accounts/login/"}


def routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        if not isinstance(pattern, URLResolver):
            yield route
        else:
            yield from routes(pattern.url_patterns, route)


def every_url(entity):
    fillers = {
        "int": str(entity),
        "uuid": str(uuid.uuid4()),
        "slug": "csv",
        "str": "x",
        "path": "entity",
    }
    for route in routes(get_resolver().url_patterns):
        if route not in OPEN_TO_ALL:
            yield "/" + re.sub(r"<(\w+):\w+>", lambda found: fillers[found[1]], route)
