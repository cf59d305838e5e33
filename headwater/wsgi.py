import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "headwater.settings")
application = get_wsgi_application()

from catalog.read.reader import prepare_long_lived_process  # noqa: E402 - it needs Django set up

prepare_long_lived_process()
