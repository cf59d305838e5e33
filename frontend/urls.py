from django.contrib.auth import views as auth
from django.urls import URLPattern, path
from django.views.generic import RedirectView

from frontend.access import grants, people, tokens
from frontend.accounts import openid
from frontend.accounts import views as accounts
from frontend.check.views import check
from frontend.editing import edges
from frontend.editing import entities as editing
from frontend.entities import views as entities
from frontend.entities.history import history
from frontend.glossary import views as glossary
from frontend.graph import views as graph
from frontend.health.views import health, workers
from frontend.history import exports, revisions, sources
from frontend.home import questions
from frontend.home import views as home
from frontend.impact import basket, saving
from frontend.impact import views as impact
from frontend.imports import views as imports
from frontend.lake import deliveries, loading
from frontend.requests import Page
from frontend.runs import views as runs
from frontend.runs.operations import operations
from frontend.search import views as search
from frontend.tags import changes, definitions, review
from frontend.tags import views as tags
from frontend.types import views as types


def _editing(folder: str, name: str, edit: Page, delete: Page) -> list[URLPattern]:
    return [
        path(f"{folder}/new", edit, name=f"{name}-new"),
        path(f"{folder}/<int:{name}_id>/edit", edit, name=f"{name}-edit"),
        path(f"{folder}/<int:{name}_id>/delete", delete, name=f"{name}-delete"),
    ]


urlpatterns = [
    path("", home.home, name="home"),
    *(
        path(f"ask/{name}", questions.ask, {"question": question}, name=f"ask-{name}")
        for name, question in questions.QUESTIONS.items()
    ),
    path("providers", entities.providers, name="providers"),
    path("go", entities.go, name="go"),
    path("entities/<int:entity_id>", entities.overview, name="entity"),
    path("entities/<int:entity_id>/code", entities.code, name="entity-code"),
    path("entities/<int:entity_id>/lineage", graph.page, name="lineage"),
    path("entities/<int:entity_id>/lineage/table", graph.table, name="lineage-table"),
    path("entities/<int:entity_id>/history", history, name="entity-history"),
    path("entities/<int:entity_id>/edges", edges.of_entity, name="entity-edges"),
    path("entities/<int:entity_id>/edit", editing.edit, name="entity-edit"),
    path("entities/<int:entity_id>/remove", editing.remove, name="entity-remove"),
    path("entities/<int:entity_id>/rename", editing.rename, name="rename"),
    path("entities/new", editing.add, name="entity-new"),
    path("edges/new", edges.add, name="edge-new"),
    path("edges/hide", edges.hide, name="edge-hide"),
    path("edges/show", edges.show_again, name="edge-show"),
    path("graph/<int:entity_id>", graph.data),
    path("graph/<int:entity_id>/columns", graph.columns),
    path("graph/<int:entity_id>/waiting", graph.waiting),
    path("graph/line", graph.line),
    path("search", search.results, name="search"),
    path("search/suggestions", search.suggestions, name="suggestions"),
    path("search/names", search.names, name="names"),
    path("searches", search.save, name="search-save"),
    path("searches/<int:search_id>/delete", search.forget, name="search-forget"),
    path("check", check, name="check"),
    path("basket", basket.basket, name="basket"),
    path("paths", impact.paths, name="paths"),
    path("reports", saving.own_reports, name="reports"),
    path("reports/new", saving.save, name="report-save"),
    path("reports/<uuid:report_id>", saving.saved_report, name="report"),
    path("impact", impact.report, name="impact"),
    path("impact/rows", impact.group, name="impact-group"),
    path("impact/download.<slug:extension>", impact.download, name="impact-download"),
    path("entities/<int:entity_id>/tags", tags.of_entity, name="entity-tags"),
    path("entities/<int:entity_id>/runs", runs.runs, name="entity-runs"),
    path("entities/<int:entity_id>/operations", operations, name="entity-operations"),
    path("entities/<int:entity_id>/deliveries", deliveries.deliveries, name="entity-deliveries"),
    path("entities/<int:entity_id>/loading", loading.loading, name="entity-loading"),
    path("entities/<int:entity_id>/deployed", loading.deployed, name="entity-deployed"),
    path("assets/new", deliveries.register, name="asset-new"),
    path("assets/<int:asset_id>/edit", deliveries.edit, name="asset-edit"),
    path("assets/<int:asset_id>/delete", deliveries.delete, name="asset-delete"),
    path("relations/new", loading.relate, name="relation-new"),
    path("aliases", runs.list_aliases, name="aliases"),
    path("aliases/new", runs.add_alias, name="alias-new"),
    path("tags", tags.index, name="tags"),
    path("tags/new", definitions.edit, name="tag-new"),
    path("tags/assign", changes.assign, name="assign"),
    path("tags/unassign", changes.unassign, name="unassign"),
    path("tags/block", changes.block, name="block"),
    path("tags/unblock", changes.unblock, name="unblock"),
    path("tags/suggestions", review.queue, name="suggestions-review"),
    path("tags/suggestions/verdict", review.verdict, name="suggestions-verdict"),
    path("tags/<int:tag_id>", tags.page, name="tag"),
    path("tags/<int:tag_id>/edit", definitions.edit, name="tag-edit"),
    path("tags/<int:tag_id>/delete", definitions.delete, name="tag-delete"),
    path("tags/<int:tag_id>/audit.<slug:extension>", tags.download, name="tag-download"),
    path("imports", imports.history, name="imports"),
    path("imports/new", imports.upload, name="upload"),
    path("imports/<uuid:job_id>", imports.status, name="import"),
    path("imports/<uuid:job_id>/retry", imports.retry, name="import-retry"),
    path("imports/<uuid:job_id>/apply", imports.apply, name="import-apply"),
    path("imports/<uuid:job_id>/cancel", imports.cancel, name="import-cancel"),
    path("imports/<uuid:job_id>/results", imports.results, name="import-results"),
    path("imports/templates/<slug:name>.<slug:extension>", imports.template, name="template"),
    path("revisions", revisions.index, name="revisions"),
    path("revisions/<int:number>", revisions.page, name="revision"),
    path("revisions/<int:number>/undo", revisions.undo, name="undo"),
    path("diff", revisions.diff, name="diff"),
    path("sources", sources.index, name="sources"),
    path("sources/<int:source_id>/remove", sources.remove, name="source-remove"),
    path("exports", exports.index, name="exports"),
    path("exports/<uuid:job_id>", exports.download, name="export-download"),
    path("health", health, name="health"),
    path("workers", workers, name="workers"),
    path("glossary", glossary.index, name="glossary"),
    path("glossary/new", glossary.add, name="term-new"),
    path("glossary/<int:term_id>/untie", glossary.untie, name="untie"),
    path("types", types.index, name="types"),
    path("types/<int:type_id>", types.page, name="type"),
    *_editing("types", "type", types.edit, types.delete),
    path("attributes", types.attributes, name="attributes"),
    *_editing("attributes", "attribute", types.edit_attribute, types.delete_attribute),
    path("storage-units", grants.units, name="units"),
    *_editing("storage-units", "unit", grants.edit_unit, grants.delete_unit),
    path("users", people.users, name="users"),
    *_editing("users", "user", people.edit_user, people.delete_user),
    path("groups", people.groups, name="groups"),
    *_editing("groups", "group", people.edit_group, people.delete_group),
    path("grants", grants.index, name="grants"),
    path("grants/<int:grant_id>/revoke", grants.revoke, name="grant-revoke"),
    path("audit", grants.audit, name="audit"),
    path("accounts/tokens/", tokens.index, name="tokens"),
    path("accounts/tokens/<int:token_id>/revoke", tokens.revoke, name="token-revoke"),
    path("accounts/login/", accounts.SignIn.as_view(), name="login"),
    path("accounts/oidc/", openid.start, name="openid"),
    path("accounts/oidc/callback/", openid.finish, name="openid-finish"),
    path("accounts/logout/", auth.LogoutView.as_view(), name="logout"),
    path("accounts/link/<str:code>", accounts.follow_link, name="sign-in-link"),
    path("accounts/password/", accounts.password, name="password"),
    path("admin/", RedirectView.as_view(pattern_name="users")),
]
