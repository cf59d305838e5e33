from frontend.check.views import check
from frontend.pages import page

urlpatterns = [
    page("check", check, "check"),
]
