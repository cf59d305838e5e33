from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from catalog.access.accounts import audit, redeem_sign_in_code
from frontend.requests import admins_only, reader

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
    user = reader(request)
    knows_old = user.has_usable_password() and not request.session.get(_CAME_BY_LINK)
    form = (PasswordChangeForm if knows_old else SetPasswordForm)(user, request.POST or None)
    if form.is_valid():
        auth.update_session_auth_hash(request, form.save())
        request.session.pop(_CAME_BY_LINK, None)
        audit(str(user), "Changed their password")
        messages.success(request, f"You can now sign in as {user} with that password.")
        return redirect("home")
    return render(request, "frontend/accounts/password.html", {"form": form})


@admins_only
def admin_sign_in(request: HttpRequest) -> HttpResponse:
    """Stands in for the admin site's own form, so that there is one way to sign in."""
    return redirect("admin:index")
