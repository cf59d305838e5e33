"""No route can forget the reader, and no code goes round it unnoticed."""

import ast

from frontend.pages import PageView
from headwater.api.base import BaseAPIView
from headwater.integrations.atlas.calls import Call as AtlasCall
from headwater.integrations.atlas.urls import serve as serve_atlas
from headwater.integrations.base import BaseCall
from headwater.integrations.dataworks.calls import Call as DataWorksCall
from tests.support.needs import ROOT
from tests.support.routes import url_patterns, view_class

# These read nothing of the catalog.
WITHOUT_A_READER = {
    "healthz",
    "admin/",
    "accounts/login/",
    "accounts/logout/",
    "accounts/link/<str:code>",
    "accounts/oidc/",
    "accounts/oidc/callback/",
    "accounts/password/",
    "api/v1/docs",
    "api/v1/schema",
}

# Besides the commands, only these modules may read past a user's grants.
MAY_READ_UNRESTRICTED = {
    "catalog/read/grants.py": "names what each grant is on, for admins",
    "catalog/read/lake.py": "a dataset's table lies in its provider's database",
    "catalog/read/reader.py": "defines it",
    "catalog/write/edits.py": "a write keeps the whole catalog consistent",
    "catalog/write/entities.py": "a write keeps the whole catalog consistent",
    "catalog/write/entity_merge.py": "a merge moves all that the old entity has",
    "catalog/write/types.py": "a definition must fit every entity",
    "headwater/integrations/mcp/catalogs.py": "a command",
    "lineage/demo/curation.py": "a command",
    "lineage/demo/lake.py": "a command",
    "lineage/demo/rules.py": "a command",
    "lineage/diff/comparison.py": "counts the hidden entities that changed",
    "lineage/diff/gaps.py": "compares gaps by their keys, and then asks the reader",
    "lineage/health/entity_checks.py": "counts the hidden findings",
    "lineage/imports/files.py": "only admins import",
    "lineage/imports/inference.py": "only admins import",
    "lineage/imports/query_logs.py": "only admins scan",
    "lineage/imports/receipts.py": "only admins import",
    "lineage/imports/rehearsal.py": "only admins import",
    "lineage/imports/results.py": "only admins import",
    "lineage/lake/relations.py": "counts the hidden relations",
    "lineage/needs/failures.py": "tells a scan's scripts from files, and names none",
    "lineage/notices/generation.py": "a worker; a notice is put into words by its reader",
    "lineage/notices/senders.py": "a worker, which narrows the reader to the recipient's grants",
    "lineage/preparation.py": "builds indexes, and answers nobody",
    "lineage/queries/statements.py": "counts the hidden statements that have not aged out",
    "lineage/queries/store.py": "only admins import",
    "lineage/queries/unlogged.py": "counts the hidden readers that no log shows",
    "lineage/queries/usage.py": "counts the hidden things that would fail",
    "lineage/reports/relinking.py": "a write keeps the whole catalog consistent",
    "lineage/runs/aliases.py": "an alias moves all that came through its namespace",
    "lineage/runs/declared_names.py": "a write keeps the whole catalog consistent",
    "lineage/runs/history.py": "finds the datasets that a run names, and then asks the reader",
    "lineage/runs/inbox.py": "a worker",
    "lineage/runs/mentions.py": "a write keeps the whole catalog consistent",
    "lineage/runs/merges.py": "a write keeps the whole catalog consistent",
    "lineage/runs/name_changes.py": "a write keeps the whole catalog consistent",
    "lineage/runs/repairs.py": "only those who see the whole catalog are told of wrong merges",
    "lineage/runs/scanned_addresses.py": "a write keeps the whole catalog consistent",
    "lineage/runs/sync.py": "a worker",
    "lineage/scans/batch.py": "only admins scan",
    "lineage/tags/leftovers.py": "works out the suggestions, which the reader then filters",
    "lineage/tags/suggestions.py": "works out the suggestions, which the reader then filters",
}
READERS_INSIDES = {"state", "snapshot", "visible", "name_visible"}


def modules_in(*packages):
    for package in packages:
        for path in sorted((ROOT / package).rglob("*.py")):
            yield path.relative_to(ROOT).as_posix(), ast.parse(path.read_text())


def attributes_in(module):
    return [node for node in ast.walk(module) if isinstance(node, ast.Attribute)]


def uses_of_a_readers_insides(module):
    """Every attribute with such a name, but for the state of a job or a run."""
    return [
        node
        for node in attributes_in(module)
        if node.attr in READERS_INSIDES
        and not (node.attr == "state" and ast.unparse(node.value).endswith(("job", "run")))
    ]


def test_every_route_is_served_by_a_base_that_hands_it_the_reader():
    others = {
        route
        for route, view in url_patterns()
        if view is not serve_atlas
        and not issubclass(view_class(view) or object, (PageView, BaseAPIView))
    }
    assert others == WITHOUT_A_READER
    assert issubclass(AtlasCall, BaseCall)
    assert issubclass(DataWorksCall, BaseCall)


def test_pages_routes_and_commands_leave_the_readers_arrays_alone():
    uses = [
        f"{path}:{node.lineno}: {ast.unparse(node)}"
        for path, module in modules_in("frontend", "headwater")
        for node in uses_of_a_readers_insides(module)
    ]
    assert not uses, "\n".join(uses)


def test_a_reader_is_recognised_under_any_name():
    module = ast.parse("before.visible[3]; self.reader.latest().state; job.state")
    assert {node.attr for node in uses_of_a_readers_insides(module)} == {"visible", "state"}
    assert len(uses_of_a_readers_insides(module)) == 2


def test_only_the_listed_modules_read_unrestricted():
    callers = {
        path
        for path, module in modules_in("catalog", "lineage", "frontend", "headwater")
        if any(node.attr == "unrestricted" for node in attributes_in(module))
    }
    outside_commands = {path for path in callers if not path.startswith("headwater/cli/")}
    assert outside_commands == MAY_READ_UNRESTRICTED.keys()
