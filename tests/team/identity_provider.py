"""An OpenID Connect provider on loopback: Django OAuth Toolkit, with its visitor in a JSON file."""

import json
import sys
from pathlib import Path

import django
from django.conf import settings
from jwcrypto.jwk import JWK
from waitress import serve

folder = Path(sys.argv[1])
port = int(sys.argv[2])
callback = sys.argv[3]
settings.configure(
    SECRET_KEY="the provider's",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "provider.db"}},
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "oauth2_provider"],
    SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
    MIDDLEWARE=["django.contrib.sessions.middleware.SessionMiddleware", f"{__name__}.signed_in"],
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    OAUTH2_PROVIDER={
        "OIDC_ENABLED": True,
        "OIDC_RP_INITIATED_LOGOUT_ENABLED": True,
        "OIDC_RP_INITIATED_LOGOUT_ALWAYS_PROMPT": False,
        "OIDC_RSA_PRIVATE_KEY": JWK.generate(kty="RSA").export_to_pem(True, None).decode(),
        "SCOPES": dict.fromkeys(["openid", "profile", "email"], ""),
        "OAUTH2_VALIDATOR_CLASS": f"{__name__}.Validator",
    },
)
django.setup()

from django.contrib.auth.models import User  # noqa: E402
from django.core.management import call_command  # noqa: E402
from django.core.wsgi import get_wsgi_application  # noqa: E402
from django.urls import include, path  # noqa: E402
from oauth2_provider.models import Application  # noqa: E402
from oauth2_provider.oauth2_validators import OAuth2Validator  # noqa: E402


def visitor():
    return json.loads((folder / "visitor.json").read_text())


def signed_in(get_response):
    def middleware(request):
        request.user = User.objects.get_or_create(username=visitor()["account"])[0]
        response = get_response(request)
        with (folder / "requests.log").open("a") as log:
            print(request.path, response.status_code, file=log)
        return response

    return middleware


class Validator(OAuth2Validator):
    oidc_claim_scope = None

    def get_additional_claims(self, request):
        return visitor()

    def get_id_token_dictionary(self, token, token_handler, request):
        claims, expiry = super().get_id_token_dictionary(token, token_handler, request)
        for name in visitor().get("only_in_userinfo", []):
            del claims[name]
        return claims, expiry


urlpatterns = [path("", include("oauth2_provider.urls"))]
call_command("migrate", verbosity=0)
Application.objects.create(
    client_id="headwater",
    client_secret="shared-secret",
    client_type="confidential",
    authorization_grant_type="authorization-code",
    algorithm="RS256",
    redirect_uris=callback,
    skip_authorization=True,
)
serve(get_wsgi_application(), host="127.0.0.1", port=port)
