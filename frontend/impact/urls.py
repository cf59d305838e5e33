from frontend.impact import basket, paths, saved_reports, views
from frontend.pages import page

urlpatterns = [
    page("basket", basket.basket, "basket"),
    page("paths", paths.paths, "paths"),
    page("reports", saved_reports.own_reports, "reports"),
    page("reports/new", saved_reports.save, "report-save"),
    page("reports/<uuid:report_id>", saved_reports.saved_report, "report"),
    page("impact", views.impact_page, "impact"),
    page("impact/rows", views.group_rows, "impact-group"),
    page("impact/gaps", views.gaps, "impact-gaps"),
    page("impact/download.<slug:extension>", views.download, "impact-download"),
]
