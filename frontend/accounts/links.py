from django.urls import reverse

from catalog.access.models import User
from catalog.access.sign_in import sign_in_code


def sign_in_link(server_url: str, user: User) -> str:
    return server_url.rstrip("/") + reverse("sign-in-link", args=[sign_in_code(user)])
