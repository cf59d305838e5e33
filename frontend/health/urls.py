from frontend.health.views import health, workers
from frontend.pages import ADMINS, page

urlpatterns = [
    page("health", health, "health"),
    page("workers", workers, "workers", ADMINS),
]
