from frontend.edits import edges, entities
from frontend.pages import CURATORS, CURATORS_AND_OWNERS, page

urlpatterns = [
    page("entities/<int:entity_id>/edges", edges.of_entity, "entity-edges"),
    page("entities/<int:entity_id>/edit", entities.edit, "entity-edit", CURATORS_AND_OWNERS),
    page("entities/<int:entity_id>/remove", entities.remove, "entity-remove", CURATORS_AND_OWNERS),
    page("entities/<int:entity_id>/rename", entities.rename, "rename", CURATORS),
    page("entities/<int:entity_id>/dismiss", entities.dismiss, "work-dismiss", CURATORS),
    page("entities/new", entities.add, "entity-new", CURATORS_AND_OWNERS),
    page("edges/new", edges.add, "edge-new", CURATORS_AND_OWNERS),
    page("edges/hide", edges.hide, "edge-hide", CURATORS_AND_OWNERS),
    page("edges/show", edges.show_again, "edge-show", CURATORS_AND_OWNERS),
]
