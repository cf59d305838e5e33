from django.contrib.auth import views as auth
from django.urls import URLPattern, path
from django.views.generic import RedirectView

from frontend.access import grants, people, tokens
from frontend.accounts import openid
from frontend.accounts import views as accounts
from frontend.check.views import check
from frontend.edits import edges
from frontend.edits import entities as entity_edits
from frontend.entities import views as entities
from frontend.entities.history import history
from frontend.glossary import views as glossary
from frontend.graph import views as graph
from frontend.health.views import health, workers
from frontend.history import exports, revisions, sources
from frontend.home import questions
from frontend.home import views as home
from frontend.impact import basket, saved_reports
from frontend.impact import views as impact
from frontend.imports import views as imports
from frontend.lake import assets, intake
from frontend.pages import ADMINS, CURATORS, CURATORS_AND_OWNERS, PageFunction, page
from frontend.runs import views as runs
from frontend.runs.operations import operations
from frontend.search import views as search
from frontend.tags import changes, definitions, review
from frontend.tags import views as tags
from frontend.types import views as types


def _admin_forms(
    folder: str, name: str, edit: PageFunction, delete: PageFunction
) -> list[URLPattern]:
    return [
        page(f"{folder}/new", edit, f"{name}-new", ADMINS),
        page(f"{folder}/<int:{name}_id>/edit", edit, f"{name}-edit", ADMINS),
        page(f"{folder}/<int:{name}_id>/delete", delete, f"{name}-delete", ADMINS),
    ]


urlpatterns = [
    page("", home.home, "home"),
    *(
        page(f"ask/{name}", questions.ask, f"ask-{name}", question=question)
        for name, question in questions.QUESTIONS.items()
    ),
    page("providers", entities.providers, "providers"),
    page("go", entities.go, "go"),
    page("entities/<int:entity_id>", entities.overview, "entity"),
    page("entities/<int:entity_id>/code", entities.code, "entity-code"),
    page("entities/<int:entity_id>/lineage", graph.page, "lineage"),
    page("entities/<int:entity_id>/lineage/table", graph.table, "lineage-table"),
    page("entities/<int:entity_id>/history", history, "entity-history"),
    page("entities/<int:entity_id>/edges", edges.of_entity, "entity-edges"),
    page("entities/<int:entity_id>/edit", entity_edits.edit, "entity-edit", CURATORS_AND_OWNERS),
    page(
        "entities/<int:entity_id>/remove", entity_edits.remove, "entity-remove", CURATORS_AND_OWNERS
    ),
    page("entities/<int:entity_id>/rename", entity_edits.rename, "rename", CURATORS),
    page("entities/new", entity_edits.add, "entity-new", CURATORS_AND_OWNERS),
    page("edges/new", edges.add, "edge-new", CURATORS_AND_OWNERS),
    page("edges/hide", edges.hide, "edge-hide", CURATORS_AND_OWNERS),
    page("edges/show", edges.show_again, "edge-show", CURATORS_AND_OWNERS),
    page("graph/<int:entity_id>", graph.data),
    page("graph/<int:entity_id>/columns", graph.columns),
    page("graph/<int:entity_id>/waiting", graph.waiting),
    page("graph/line", graph.line),
    page("search", search.results, "search"),
    page("search/suggestions", search.suggestions, "suggestions"),
    page("search/names", search.names, "names"),
    page("searches", search.save, "search-save"),
    page("searches/<int:search_id>/delete", search.forget, "search-forget"),
    page("check", check, "check"),
    page("basket", basket.basket, "basket"),
    page("paths", impact.paths, "paths"),
    page("reports", saved_reports.own_reports, "reports"),
    page("reports/new", saved_reports.save, "report-save"),
    page("reports/<uuid:report_id>", saved_reports.saved_report, "report"),
    page("impact", impact.report, "impact"),
    page("impact/rows", impact.group, "impact-group"),
    page("impact/download.<slug:extension>", impact.download, "impact-download"),
    page("entities/<int:entity_id>/tags", tags.of_entity, "entity-tags"),
    page("entities/<int:entity_id>/runs", runs.runs, "entity-runs"),
    page("entities/<int:entity_id>/operations", operations, "entity-operations"),
    page("entities/<int:entity_id>/deliveries", assets.deliveries, "entity-deliveries"),
    page("entities/<int:entity_id>/loading", intake.loading, "entity-loading"),
    page(
        "entities/<int:entity_id>/deployed", intake.deployed, "entity-deployed", CURATORS_AND_OWNERS
    ),
    page("assets/new", assets.register, "asset-new", CURATORS_AND_OWNERS),
    page("assets/<int:asset_id>/edit", assets.edit, "asset-edit", CURATORS_AND_OWNERS),
    page("assets/<int:asset_id>/delete", assets.delete, "asset-delete", CURATORS_AND_OWNERS),
    page("relations/new", intake.relate, "relation-new", CURATORS_AND_OWNERS),
    page("aliases", runs.list_aliases, "aliases"),
    page("aliases/new", runs.add_alias, "alias-new", CURATORS),
    page("tags", tags.index, "tags"),
    page("tags/new", definitions.edit, "tag-new", CURATORS),
    page("tags/assign", changes.assign, "assign", CURATORS_AND_OWNERS),
    page("tags/unassign", changes.unassign, "unassign", CURATORS_AND_OWNERS),
    page("tags/block", changes.block, "block", CURATORS_AND_OWNERS),
    page("tags/unblock", changes.unblock, "unblock", CURATORS_AND_OWNERS),
    page("tags/suggestions", review.queue, "suggestions-review"),
    page("tags/suggestions/verdict", review.verdict, "suggestions-verdict", CURATORS),
    page("tags/<int:tag_id>", tags.page, "tag"),
    page("tags/<int:tag_id>/edit", definitions.edit, "tag-edit", CURATORS),
    page("tags/<int:tag_id>/delete", definitions.delete, "tag-delete", CURATORS),
    page("tags/<int:tag_id>/audit.<slug:extension>", tags.download, "tag-download"),
    page("imports", imports.history, "imports", ADMINS),
    page("imports/new", imports.upload, "upload", ADMINS),
    page("imports/<uuid:job_id>", imports.status, "import", ADMINS),
    page("imports/<uuid:job_id>/retry", imports.retry, "import-retry", ADMINS),
    page("imports/<uuid:job_id>/apply", imports.apply, "import-apply", ADMINS),
    page("imports/<uuid:job_id>/cancel", imports.cancel, "import-cancel", ADMINS),
    page("imports/<uuid:job_id>/results", imports.results, "import-results", ADMINS),
    page("imports/templates/<slug:name>.<slug:extension>", imports.template, "template"),
    page("revisions", revisions.index, "revisions"),
    page("revisions/<int:number>", revisions.page, "revision"),
    page("revisions/<int:number>/undo", revisions.undo, "undo", CURATORS),
    page("diff", revisions.diff, "diff"),
    page("sources", sources.index, "sources"),
    page("sources/<int:source_id>/remove", sources.remove, "source-remove", ADMINS),
    page("exports", exports.index, "exports"),
    page("exports/<uuid:job_id>", exports.download, "export-download"),
    page("health", health, "health"),
    page("workers", workers, "workers", ADMINS),
    page("glossary", glossary.index, "glossary"),
    page("glossary/new", glossary.add, "term-new", CURATORS),
    page("glossary/<int:term_id>/untie", glossary.untie, "untie", CURATORS_AND_OWNERS),
    page("types", types.index, "types"),
    page("types/<int:type_id>", types.page, "type"),
    *_admin_forms("types", "type", types.edit, types.delete),
    page("attributes", types.attributes, "attributes"),
    *_admin_forms("attributes", "attribute", types.edit_attribute, types.delete_attribute),
    page("storage-units", grants.units, "units"),
    *_admin_forms("storage-units", "unit", grants.edit_unit, grants.delete_unit),
    page("users", people.users, "users", ADMINS),
    *_admin_forms("users", "user", people.edit_user, people.delete_user),
    page("groups", people.groups, "groups", ADMINS),
    *_admin_forms("groups", "group", people.edit_group, people.delete_group),
    page("grants", grants.index, "grants", ADMINS),
    page("grants/<int:grant_id>/revoke", grants.revoke, "grant-revoke", ADMINS),
    page("audit", grants.audit, "audit", ADMINS),
    page("accounts/tokens/", tokens.index, "tokens"),
    page("accounts/tokens/<int:token_id>/revoke", tokens.revoke, "token-revoke"),
    path("accounts/login/", accounts.SignIn.as_view(), name="login"),
    path("accounts/oidc/", openid.start, name="openid"),
    path("accounts/oidc/callback/", openid.finish, name="openid-finish"),
    path("accounts/logout/", auth.LogoutView.as_view(), name="logout"),
    path("accounts/link/<str:code>", accounts.follow_link, name="sign-in-link"),
    path("accounts/password/", accounts.password, name="password"),
    path("admin/", RedirectView.as_view(pattern_name="users")),
]
