"""Lists everything that a Headwater offers, as short facts under headings.

The heading `required` is different: it maps each command, route and method to what it demands.
"""

import json
import subprocess
import sys
from pathlib import Path

from tests.release.client import ANY_UUID, Client, Request
from tests.release.openapi import describe_schema
from tests.support.installation import PASSWORD

# Each variable with two values. Nothing connects to these addresses: only settings are loaded.
_VARIABLES = {
    "DATABASE_URL": ("postgres://127.0.0.1:1/one", "postgres://127.0.0.1:1/two"),
    "REDIS_URL": ("redis://127.0.0.1:1/1", "redis://127.0.0.1:1/2"),
    "REDIS_PASSWORD": ("one", "two"),
    "HEADWATER_HOME": ("one", "two"),
    "HEADWATER_UPLOADS": ("one", "two"),
    "HEADWATER_STORAGE": ('{"BACKEND": "one"}', '{"BACKEND": "two"}'),
    "HEADWATER_SECRET_KEY": ("one", "two"),
    "HEADWATER_URL": ("https://one.example.org", "https://two.example.org"),
    "HEADWATER_HOSTS": ("one.example.com", "two.example.com"),
    "HEADWATER_PROXIES": ("1", "2"),
    "HEADWATER_LOGS": ("", "json"),
    "HEADWATER_STALE_DAYS": ("1", "2"),
    "HEADWATER_EDGE_DAYS": ("1", "2"),
    "HEADWATER_JOB_SILENCE_SECONDS": ("1", "2"),
    "HEADWATER_OIDC_ISSUER": ("https://one.example.org", "https://two.example.org"),
    "HEADWATER_OIDC_CLIENT_ID": ("one", "two"),
    "HEADWATER_OIDC_CLIENT_SECRET": ("one", "two"),
    "HEADWATER_OIDC_SCOPES": ("one", "two"),
    "HEADWATER_OIDC_GROUPS_CLAIM": ("one", "two"),
    "HEADWATER_OIDC_ADMINS": ("one", "two"),
    "HEADWATER_OIDC_STEWARDS": ("one", "two"),
    "HEADWATER_OIDC_VIEWERS": ("one", "two"),
}
_PRINT_SETTINGS = """
import re, headwater.settings as settings
values = {name: value for name, value in vars(settings).items() if name.isupper()}
print(re.sub("0x[0-9a-f]+", "", repr(values)))
"""

# Neither protocol shows its routes to the URL resolver, so each is asked for.
_BY_GUID = f"entity/guid/{ANY_UUID}"
_BY_NAME = "entity/uniqueAttribute/type/name"
_ATLAS_ROUTES = {
    "types/typedefs": "GET POST PUT DELETE",
    "types/typedefs/headers": "GET",
    "types/typedef/name/name": "GET DELETE",
    **{
        f"types/{kind}def/{key}": "GET"
        for kind in ("enum", "struct", "classification", "entity", "relationship", "type")
        for key in ("name/name", f"guid/{ANY_UUID}")
    },
    "types/businessmetadatadef/name/name": "GET",
    "entity": "POST",
    "entity/bulk": "GET POST DELETE",
    "entity/bulk/uniqueAttribute/type/name": "GET",
    "entity/bulk/classification": "POST",
    _BY_GUID: "GET PUT DELETE",
    f"{_BY_GUID}/header": "GET",
    f"{_BY_GUID}/classifications": "GET POST PUT",
    f"{_BY_GUID}/classification/name": "GET DELETE",
    f"{_BY_GUID}/labels": "POST PUT DELETE",
    f"{_BY_GUID}/businessmetadata": "POST DELETE",
    f"{_BY_GUID}/businessmetadata/name": "POST DELETE",
    _BY_NAME: "GET PUT DELETE",
    f"{_BY_NAME}/header": "GET",
    f"{_BY_NAME}/classifications": "POST PUT",
    f"{_BY_NAME}/classification/name": "DELETE",
    f"{_BY_NAME}/labels": "POST PUT DELETE",
    "relationship": "POST PUT",
    f"relationship/guid/{ANY_UUID}": "GET DELETE",
    f"lineage/{ANY_UUID}": "GET",
    "lineage/uniqueAttribute/type/name": "GET",
    "search/basic": "GET POST",
    "search/quick": "GET POST",
    "search/saved": "GET POST PUT",
    "search/saved/": "GET",
    "search/saved/name": "GET DELETE",
    "search/saved/execute/name": "GET",
    f"search/saved/execute/guid/{ANY_UUID}": "GET",
}
_ATLAS_UNSUPPORTED = "ATLAS-400-00-029"
_DATAWORKS_ACTIONS = """
    CreateCustomAttribute UpdateCustomAttribute GetCustomAttribute ListCustomAttributes
    DeleteCustomAttribute CreateMetaEntityDef GetMetaEntityDef ListMetaEntityDefs
    UpdateMetaEntityDef DeleteMetaEntityDef BatchCreateMetaEntities BatchDeleteMetaEntities
    UpdateMetaEntity GetMetaEntity ListMetaEntities CreateLineageRelationship
    DeleteLineageRelationship GetLineageRelationship ListLineages ListLineageRelationships
    GetDatabase GetTable GetColumn ListDatabases ListTables ListColumns
    UpdateTableBusinessMetadata UpdateColumnBusinessMetadata
"""
_SIGN_OUT = "/accounts/logout/"


def take_inventory(installation, known_addresses=()):
    """`installation` is empty and disposable. The known addresses are tried beside its own."""
    introspection = Path(__file__).with_name("introspection.py").read_text()
    found = json.loads(_python(installation, introspection, stdin=json.dumps(known_addresses)))
    installation.add_user("admin", "admin")
    credentials = installation.json("token", "admin") | {"password": PASSWORD}
    installation.serve("--no-worker")
    client = Client(installation, {"admin": credentials})
    api_facts, api_required = describe_schema(client.send(Request("api", "/api/v1/schema"))["body"])
    required = found.pop("required") | api_required
    found |= {
        "API": api_facts,
        "Atlas routes": _atlas_routes(client),
        "DataWorks actions": _dataworks_actions(client),
        "methods": _methods(client, found["addresses"]),
        "variables": _variables(installation),
    }
    inventory = {heading: sorted(set(facts)) for heading, facts in found.items()}
    return inventory | {"required": required}


def _python(installation, code, *, stdin="", variables=None):
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=installation.environment | (variables or {}),
        cwd=installation.home.parent,
        input=stdin,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def _variables(installation):
    """Those whose value makes a difference to the settings."""
    usual = {name: first for name, (first, _) in _VARIABLES.items()} | {"PYTHONHASHSEED": "0"}
    settings = _python(installation, _PRINT_SETTINGS, variables=usual)
    for name, (_, second) in _VARIABLES.items():
        if _python(installation, _PRINT_SETTINGS, variables=usual | {name: second}) != settings:
            yield name


def _atlas_routes(client):
    for route, methods in _ATLAS_ROUTES.items():
        for method in methods.split():
            answer = client.send(Request("api", f"/api/atlas/v2/{route}", method=method, body={}))
            body = answer.get("body")
            code = body.get("errorCode") if isinstance(body, dict) else None
            is_refusal = answer["status"] in (400, 404) and code not in (None, _ATLAS_UNSUPPORTED)
            if answer["status"] < 300 or is_refusal:
                yield f"{method} {route}"


def _dataworks_actions(client):
    for action in _DATAWORKS_ACTIONS.split():
        answer = client.send(Request("dataworks", action))
        if answer["status"] in (200, 400) and answer["body"].get("Code") != "UnsupportedOperation":
            yield action


def _methods(client, addresses):
    """Of the routes that the OpenAPI schema leaves out."""
    pages = [address for address in addresses if not address.startswith("/api/")]
    for address in sorted(pages, key=lambda address: address == _SIGN_OUT):
        for method in ("GET", "POST"):
            if client.send(Request("page", address, method=method))["status"] not in (403, 405):
                yield f"{method} {address}"
