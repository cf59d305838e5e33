"""Signing in and out, and setting one's password."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from catalog.access.audit import audit
from catalog.access.sign_in import WINDOW, ThrottledError, check_password, redeem_sign_in_code
from catalog.errors import ForbiddenError
from frontend.accounts.openid import provider_sign_out_url
from frontend.pages import user_of

_CAME_BY_LINK = "came by link"


@login_not_required
@require_GET
def follow_link(request: HttpRequest, code: str) -> HttpResponse:
    if user := redeem_sign_in_code(code):
        auth.login(request, user)
        request.session[_CAME_BY_LINK] = True
    elif not request.user.is_authenticated:
        messages.warning(request, "That link was already used, or has expired.")
        return redirect("login")
    return redirect("home")


def password(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if user.subject:  # a password would outlast their account at the provider
        raise ForbiddenError("You sign in through single sign-on, so you have no password here.")
    knows_old = user.has_usable_password() and not request.session.get(_CAME_BY_LINK)
    form = (PasswordChangeForm if knows_old else SetPasswordForm)(user, request.POST or None)
    if form.is_valid():
        auth.update_session_auth_hash(request, form.save())
        request.session.pop(_CAME_BY_LINK, None)
        audit(str(user), "Changed their password")
        messages.success(request, f"You can now sign in as {user} with that password.")
        return redirect("home")
    return render(request, "frontend/accounts/password.html", {"form": form})


class SignInForm(AuthenticationForm):
    is_throttled = False

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if self.request and "username" in given and "password" in given:
            try:
                self.user_cache = check_password(
                    given["username"], given["password"], self.request.META["REMOTE_ADDR"]
                )
            except ThrottledError as error:
                self.is_throttled = True
                raise forms.ValidationError(str(error)) from None
        if not self.user_cache:
            raise forms.ValidationError("That user name and password do not match.")
        return given


class SignIn(LoginView):
    form_class = SignInForm
    template_name = "frontend/accounts/login.html"
    extra_context = {"has_openid": bool(settings.OPENID)}

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.is_throttled:
            response.status_code = 429
            response["Retry-After"] = WINDOW.seconds
        return response


class SignOut(LogoutView):
    """Also ends the session at the single sign-on provider, which would else sign them back in."""

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        at_provider = provider_sign_out_url(request)
        response = super().post(request, *args, **kwargs)
        return HttpResponseRedirect(at_provider) if at_provider else response
