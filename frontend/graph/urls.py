from frontend.graph import views
from frontend.pages import page

urlpatterns = [
    page("entities/<int:entity_id>/lineage", views.lineage_tab, "lineage"),
    page("entities/<int:entity_id>/lineage/table", views.links_table, "lineage-table"),
    page("graph/<int:entity_id>", views.graph_data),
    page("graph/<int:entity_id>/columns", views.columns),
    page("graph/<int:entity_id>/waiting", views.waiting_nodes),
    page("graph/line", views.stored_edges),
]
