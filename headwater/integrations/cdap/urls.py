from django.urls import path

from headwater.integrations.cdap import views

_LINEAGE = "namespaces/<str:namespace>/datasets/<str:dataset>/lineage"

urlpatterns = [
    path(_LINEAGE, views.DatasetLineageView.as_view()),
    path(f"{_LINEAGE}/fields", views.FieldsView.as_view()),
    path(f"{_LINEAGE}/fields/<str:field>", views.FieldLineageView.as_view()),
    path(f"{_LINEAGE}/fields/<str:field>/operations", views.FieldOperationsView.as_view()),
    path(f"{_LINEAGE}/allfieldlineage", views.AllFieldsLineageView.as_view()),
]
