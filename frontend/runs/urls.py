from frontend.pages import CURATORS, page
from frontend.runs import views
from frontend.runs.operations import operations

urlpatterns = [
    page("entities/<int:entity_id>/runs", views.runs, "entity-runs"),
    page("entities/<int:entity_id>/operations", operations, "entity-operations"),
    page("aliases", views.alias_list, "aliases"),
    page("aliases/new", views.new_alias, "alias-new", CURATORS),
]
