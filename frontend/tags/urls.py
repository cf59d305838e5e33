from frontend.pages import CURATORS, CURATORS_AND_OWNERS, page
from frontend.tags import changes, definitions, review, views

urlpatterns = [
    page("entities/<int:entity_id>/tags", views.of_entity, "entity-tags"),
    page("tags", views.index, "tags"),
    page("tags/new", definitions.edit, "tag-new", CURATORS),
    page("tags/assign", changes.assign, "assign", CURATORS_AND_OWNERS),
    page("tags/unassign", changes.unassign, "unassign", CURATORS_AND_OWNERS),
    page("tags/block", changes.block, "block", CURATORS_AND_OWNERS),
    page("tags/unblock", changes.unblock, "unblock", CURATORS_AND_OWNERS),
    page("tags/suggestions", review.queue, "suggestions-review"),
    page("tags/suggestions/verdict", review.verdict, "suggestions-verdict", CURATORS),
    page("tags/<int:tag_id>", views.page, "tag"),
    page("tags/<int:tag_id>/edit", definitions.edit, "tag-edit", CURATORS),
    page("tags/<int:tag_id>/delete", definitions.delete, "tag-delete", CURATORS),
    page("tags/<int:tag_id>/audit.<slug:extension>", views.download, "tag-download"),
]
