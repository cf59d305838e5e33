from django.urls import path

from frontend.accounts import openid, views

urlpatterns = [
    path("accounts/login/", views.SignIn.as_view(), name="login"),
    path("accounts/oidc/", openid.start, name="openid"),
    path("accounts/oidc/callback/", openid.finish, name="openid-finish"),
    path("accounts/logout/", views.SignOut.as_view(), name="logout"),
    path("accounts/link/<str:code>", views.follow_link, name="sign-in-link"),
    path("accounts/password/", views.password, name="password"),
]
