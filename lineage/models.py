"""Django looks for an app's models here; each is defined beside its subject."""

from lineage.impact.models import SavedReport
from lineage.jobs.models import Job

__all__ = ["Job", "SavedReport"]
