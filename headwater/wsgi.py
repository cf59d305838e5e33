import os

from django.core.wsgi import get_wsgi_application

from catalog.snapshot.cache import is_long_lived

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "headwater.settings")
application = get_wsgi_application()
is_long_lived.set()
