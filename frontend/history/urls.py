from frontend.history import exports, revisions, sources
from frontend.pages import ADMINS, CURATORS, page

urlpatterns = [
    page("revisions", revisions.index, "revisions"),
    page("revisions/<int:number>", revisions.detail, "revision"),
    page("revisions/<int:number>/undo", revisions.undo, "undo", CURATORS),
    page("diff", revisions.diff, "diff"),
    page("sources", sources.index, "sources"),
    page("sources/<int:source_id>/remove", sources.remove, "source-remove", ADMINS),
    page("exports", exports.index, "exports"),
    page("exports/<uuid:job_id>", exports.download, "export-download"),
]
