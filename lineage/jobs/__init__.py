"""Work that a Celery worker does. The row is the truth; a message only wakes a worker."""
