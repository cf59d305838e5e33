from frontend.pages import CURATORS, CURATORS_AND_OWNERS, page
from frontend.tags import assignments, blocks, definitions, review, views

urlpatterns = [
    page("entities/<int:entity_id>/tags", views.of_entity, "entity-tags"),
    page("tags", views.index, "tags"),
    page("tags/new", definitions.edit, "tag-new", CURATORS),
    page("tags/assign", assignments.assign, "assign", CURATORS_AND_OWNERS),
    page("tags/unassign", assignments.unassign, "unassign", CURATORS_AND_OWNERS),
    page("tags/block", blocks.block, "block", CURATORS_AND_OWNERS),
    page("tags/unblock", blocks.unblock, "unblock", CURATORS_AND_OWNERS),
    page("tags/suggestions", review.queue, "suggestions-review"),
    page("tags/suggestions/rejected", review.rejected, "suggestions-rejected"),
    page("tags/suggestions/verdict", review.verdict, "suggestions-verdict", CURATORS),
    page("tags/<int:tag_id>", views.detail, "tag"),
    page("tags/<int:tag_id>/edit", definitions.edit, "tag-edit", CURATORS),
    page("tags/<int:tag_id>/delete", definitions.delete, "tag-delete", CURATORS),
    page("tags/<int:tag_id>/audit.<slug:extension>", views.download, "tag-download"),
    page("tags/<int:tag_id>/gaps", views.gaps, "tag-gaps"),
]
