from frontend.pages import CURATORS, page
from frontend.runs import aliases, views
from frontend.runs.operations import operations

urlpatterns = [
    page("entities/<int:entity_id>/runs", views.runs, "entity-runs"),
    page("entities/<int:entity_id>/operations", operations, "entity-operations"),
    page("aliases", aliases.alias_list, "aliases"),
    page("aliases/new", aliases.new_alias, "alias-new", CURATORS),
    page("aliases/change", aliases.change_alias, "alias-change", CURATORS),
    page("aliases/remove", aliases.remove, "alias-remove", CURATORS),
    page("entities/<int:entity_id>/part", aliases.part, "entity-part", CURATORS),
]
