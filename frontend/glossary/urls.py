from frontend.glossary import views
from frontend.pages import CURATORS, CURATORS_AND_OWNERS, page

urlpatterns = [
    page("glossary", views.index, "glossary"),
    page("glossary/new", views.add, "term-new", CURATORS),
    page("glossary/<int:term_id>/untie", views.remove_mapping, "untie", CURATORS_AND_OWNERS),
]
