from frontend.lake import assets, intake
from frontend.pages import CURATORS_AND_OWNERS, page

urlpatterns = [
    page("entities/<int:entity_id>/deliveries", assets.deliveries, "entity-deliveries"),
    page("entities/<int:entity_id>/loading", intake.overview, "entity-loading"),
    page(
        "entities/<int:entity_id>/deployed",
        intake.confirm_deployment,
        "entity-deployed",
        CURATORS_AND_OWNERS,
    ),
    page("assets/new", assets.register, "asset-new", CURATORS_AND_OWNERS),
    page("assets/<int:asset_id>/edit", assets.edit, "asset-edit", CURATORS_AND_OWNERS),
    page("assets/<int:asset_id>/delete", assets.delete, "asset-delete", CURATORS_AND_OWNERS),
    page("relations/new", intake.relate, "relation-new", CURATORS_AND_OWNERS),
]
