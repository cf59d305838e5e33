from frontend.pages import page
from frontend.search import views

urlpatterns = [
    page("search", views.results, "search"),
    page("search/suggestions", views.suggestions, "suggestions"),
    page("search/names", views.names, "names"),
    page("searches", views.save, "search-save"),
    page("searches/<int:search_id>/delete", views.forget, "search-forget"),
]
