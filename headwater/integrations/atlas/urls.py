"""The routes under /api/atlas/v2/. One view serves them, so that every answer has Atlas's form."""

import logging
import re
from collections.abc import Callable

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from catalog.access.sign_in import ThrottledError
from catalog.database.failures import is_outage
from catalog.errors import HeadwaterError
from frontend.middleware import status_of
from headwater.integrations.atlas import (
    classifications,
    entities,
    labels,
    lineage,
    mutations,
    relationships,
    search,
    typedefs,
)
from headwater.integrations.atlas.authentication import caller_of
from headwater.integrations.atlas.calls import AtlasError, Call, unsupported

log = logging.getLogger(__name__)

_GUID, _NAMED = "guid/(?P<guid>[^/]+)", "uniqueAttribute/type/(?P<type_name>[^/]+)"
_EITHER = (f"entity/{_GUID}", f"entity/{_NAMED}")
_ROUTES: list[tuple[str, str, Callable[..., object]]] = [
    ("GET", "types/typedefs", typedefs.get_all),
    ("POST PUT", "types/typedefs", typedefs.save),
    ("DELETE", "types/typedefs", typedefs.delete),
    ("GET", "types/typedefs/headers", typedefs.headers),
    ("GET", r"types/\w+def/(?:name|guid)/(?P<key>.+)", typedefs.get_one),
    ("DELETE", "types/typedef/name/(?P<key>.+)", typedefs.delete),
    ("POST", "entity(?:/bulk)?", mutations.save),
    ("GET", f"entity/bulk(?:/{_NAMED})?", entities.get_many),
    ("DELETE", "entity/bulk", mutations.delete),
    ("POST", "entity/bulk/classification", classifications.add_to_many),
    ("PUT", f"entity/{_GUID}", mutations.update_attribute),
    ("PUT", f"entity/{_NAMED}", mutations.update_by_name),
    *(
        (methods, entity + rest, action)
        for entity in _EITHER
        for methods, rest, action in list[tuple[str, str, Callable[..., object]]](
            [
                ("GET", "", entities.get_one),
                ("DELETE", "", mutations.delete),
                ("GET", "/header", entities.header),
                ("POST PUT", "/classifications", classifications.change),
                ("DELETE", "/classification/(?P<name>.+)", classifications.remove),
                ("POST PUT DELETE", "/labels", labels.change_labels),
            ]
        )
    ),
    ("GET", f"entity/{_GUID}/classifications", classifications.list_all),
    ("GET", f"entity/{_GUID}/classification/(?P<name>.+)", classifications.get_one),
    (
        "POST DELETE",
        f"entity/{_GUID}/businessmetadata(?:/(?P<group>.+))?",
        labels.change_business_metadata,
    ),
    ("POST", "relationship", relationships.create),
    ("PUT", "relationship", relationships.update),
    ("GET", f"relationship/{_GUID}", relationships.get_one),
    ("DELETE", f"relationship/{_GUID}", relationships.delete),
    ("GET", f"lineage/(?:{_NAMED}|(?P<guid>[^/]+))", lineage.lineage),
    ("GET POST", "search/basic", search.basic),
    ("GET POST", "search/quick", search.quick),
    ("GET", "search/saved", search.list_saved),
    ("POST PUT", "search/saved", search.save),
    ("GET", "search/saved/execute/(?:guid/)?(?P<key>.+)", search.execute),
    ("GET", "search/saved/(?P<key>.+)", search.get_saved),
    ("DELETE", "search/saved/(?P<key>.+)", search.delete_saved),
]
_CODES = {
    400: "400-00-01A",
    403: "403-00-001",
    404: "404-00-005",
    409: "409-00-004",
    503: "503-00-001",
}


def _answer(request: HttpRequest, route: str) -> object:
    call = Call(caller_of(request), request)
    if "\0" in route or "%00" in request.META.get("QUERY_STRING", ""):
        raise HeadwaterError("The address holds a NUL character.")
    for methods, pattern, action in _ROUTES:
        if request.method in methods.split() and (found := re.fullmatch(pattern, route.strip("/"))):
            return action(call, **{name: text for name, text in found.groupdict().items() if text})
    raise unsupported(f"{request.method} {route}")


@csrf_exempt  # no cookie signs anyone in here
@login_not_required
def serve(request: HttpRequest, route: str) -> HttpResponse:
    try:
        answer = _answer(request, route)
        return HttpResponse(status=204) if answer is None else JsonResponse(answer, safe=False)
    except HeadwaterError as error:
        usual = "401-00-001" if isinstance(error, ThrottledError) else _CODES[status_of(error)]
        code, message = error.code if isinstance(error, AtlasError) else usual, str(error)
    except Exception as error:
        if is_outage(error):
            raise  # so that it is tried again
        log.exception("An Atlas call failed")
        code, message = "500-00-001", "The server failed."
    headers = {"401": {"WWW-Authenticate": 'Basic realm="Headwater"'}, "503": {"Retry-After": "2"}}
    body = {"errorCode": f"ATLAS-{code}", "errorMessage": message}
    return JsonResponse(body, status=int(code[:3]), headers=headers.get(code[:3]))


urlpatterns = [path("<path:route>", serve)]
