"""Django looks for an app's models here; each is defined beside its subject."""

from lineage.jobs.models import Job

__all__ = ["Job"]
