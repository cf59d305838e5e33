"""Django looks for an app's models here; each is defined beside its subject."""

from frontend.search.models import SavedSearch

__all__ = ["SavedSearch"]
