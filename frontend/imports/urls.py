from frontend.imports import views
from frontend.pages import ADMINS, page

urlpatterns = [
    page("imports", views.index, "imports", ADMINS),
    page("imports/new", views.upload, "upload", ADMINS),
    page("imports/<uuid:job_id>", views.detail, "import", ADMINS),
    page("imports/<uuid:job_id>/retry", views.retry, "import-retry", ADMINS),
    page("imports/<uuid:job_id>/apply", views.apply, "import-apply", ADMINS),
    page("imports/<uuid:job_id>/cancel", views.cancel, "import-cancel", ADMINS),
    page("imports/<uuid:job_id>/results", views.row_results, "import-results", ADMINS),
    page("imports/templates/<slug:name>.<slug:extension>", views.spreadsheet_template, "template"),
]
