"""The ways in for programs: settings, routes, the Celery app and the commands."""
