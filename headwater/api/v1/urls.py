from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

from headwater.api.v1 import entities, impact, imports, search, tagging, tags

urlpatterns = [
    path("impact", impact.impact),
    path("search", search.search),
    path("providers", entities.providers),
    path("entities", entities.entities),
    path("entities/<int:entity_id>", entities.entity),
    path("tagged", tags.tagged),
    path("tags", tags.TagsView.as_view()),
    path("tags/<int:tag_id>", tags.TagView.as_view()),
    path("assignments", tagging.AssignmentsView.as_view()),
    path("blocks", tagging.BlocksView.as_view()),
    path("suggestions", tagging.SuggestionsView.as_view()),
    path("imports", imports.ImportsView.as_view()),
    path("imports/<uuid:job_id>", imports.ImportView.as_view(), name="api-import"),
    path("schema", SpectacularJSONAPIView.as_view(), name="schema"),
    path("docs", SpectacularSwaggerSplitView.as_view(url_name="schema"), name="api-docs"),
]
