from django.urls import reverse

from catalog.access.accounts import sign_in_code
from catalog.access.models import User


def sign_in_link(server_url: str, user: User) -> str:
    return server_url.rstrip("/") + reverse("sign-in-link", args=[sign_in_code(user)])
