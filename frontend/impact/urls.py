from frontend.impact import basket, saved_reports, views
from frontend.pages import page

urlpatterns = [
    page("basket", basket.basket, "basket"),
    page("paths", views.paths, "paths"),
    page("reports", saved_reports.own_reports, "reports"),
    page("reports/new", saved_reports.save, "report-save"),
    page("reports/<uuid:report_id>", saved_reports.saved_report, "report"),
    page("impact", views.report, "impact"),
    page("impact/rows", views.group, "impact-group"),
    page("impact/download.<slug:extension>", views.download, "impact-download"),
]
