from frontend.graph import views
from frontend.pages import page

urlpatterns = [
    page("entities/<int:entity_id>/lineage", views.page, "lineage"),
    page("entities/<int:entity_id>/lineage/table", views.table, "lineage-table"),
    page("graph/<int:entity_id>", views.data),
    page("graph/<int:entity_id>/columns", views.columns),
    page("graph/<int:entity_id>/waiting", views.waiting),
    page("graph/line", views.line),
]
