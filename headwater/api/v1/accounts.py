"""Users, groups, tokens and the audit log. They are for admins alone."""

from typing import Any

from django.contrib.auth.models import Group as StoredGroup
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from catalog.access import accounts, models, tokens
from catalog.access.audit import audit_log
from headwater.api.pagination import PageQuery, page_in
from headwater.api.permissions import AdminView
from headwater.api.serializers import ADMIN_ERRORS, list_of, validated, validated_query
from lineage.serializers import BaseSerializer


class UserChange(BaseSerializer):
    role = serializers.ChoiceField(models.User.Role.values, required=False)
    email = serializers.EmailField(required=False, allow_blank=True)
    is_active = serializers.BooleanField(required=False)
    restricted = serializers.BooleanField(required=False, help_text="Sees only what is granted.")
    groups = serializers.SlugRelatedField(
        slug_field="name", many=True, required=False, queryset=StoredGroup.objects.all()
    )
    password = serializers.CharField(write_only=True, required=False, trim_whitespace=False)


class User(UserChange):
    id = serializers.IntegerField(read_only=True)
    username = serializers.CharField()
    last_login = serializers.DateTimeField(read_only=True)


class Group(BaseSerializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField()
    members = serializers.SlugRelatedField(
        slug_field="username",
        source="user_set",
        many=True,
        required=False,
        queryset=models.User.objects.all(),
    )


class NewToken(BaseSerializer):
    user = serializers.SlugRelatedField(slug_field="username", queryset=models.User.objects.all())
    name = serializers.CharField(default="", allow_blank=True)
    reports_only = serializers.BooleanField(default=False)
    days = serializers.IntegerField(default=None, allow_null=True, write_only=True)


class Token(NewToken):
    id = serializers.IntegerField()
    key_id = serializers.CharField()
    state = serializers.CharField(help_text="active, expired or revoked")
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField(allow_null=True)
    last_used_at = serializers.DateTimeField(allow_null=True)


class IssuedToken(Token):
    token = serializers.CharField()
    key_secret = serializers.CharField()


class AuditQuery(PageQuery):
    q = serializers.CharField(default="")


class AuditEntry(BaseSerializer):
    made_at = serializers.DateTimeField()
    author = serializers.CharField()
    action = serializers.CharField()


class UsersView(AdminView):
    @extend_schema(responses={200: list_of(User), **ADMIN_ERRORS})
    def get(self, request: Request) -> Response:
        """Every user."""
        users = models.User.objects.prefetch_related("groups").order_by("username")
        return Response({"results": User(users, many=True).data})

    @extend_schema(request=User, responses={201: User, **ADMIN_ERRORS})
    def post(self, request: Request) -> Response:
        """Add a user."""
        given, by = validated(User, request.data), str(request.user)
        with transaction.atomic():
            user = accounts.add_user(
                given.pop("username"),
                given.pop("role", "viewer"),
                given.pop("password", None),
                by=by,
            )
            accounts.change_user(user, by=by, **given)
        return Response(User(models.User.objects.get(pk=user.pk)).data, status=201)


class UserView(AdminView):
    @extend_schema(request=UserChange, responses={200: User, **ADMIN_ERRORS})
    def patch(self, request: Request, user_id: int) -> Response:
        """Change a user."""
        user = get_object_or_404(models.User, pk=user_id)
        accounts.change_user(user, by=str(request.user), **validated(UserChange, request.data))
        return Response(User(models.User.objects.get(pk=user_id)).data)

    @extend_schema(responses={204: None, **ADMIN_ERRORS})
    def delete(self, request: Request, user_id: int) -> Response:
        """Delete a user, with their tokens and grants."""
        accounts.delete_user(get_object_or_404(models.User, pk=user_id), by=str(request.user))
        return Response(status=204)


def _saved(request: Request, group: StoredGroup) -> Any:
    given = validated(Group, request.data)
    return Group(
        accounts.save_group(group, given["name"], given.get("user_set", []), by=str(request.user))
    ).data


class GroupsView(AdminView):
    @extend_schema(responses={200: list_of(Group), **ADMIN_ERRORS})
    def get(self, request: Request) -> Response:
        """Every group."""
        groups = StoredGroup.objects.prefetch_related("user_set").order_by("name")
        return Response({"results": Group(groups, many=True).data})

    @extend_schema(request=Group, responses={201: Group, **ADMIN_ERRORS})
    def post(self, request: Request) -> Response:
        """Add a group."""
        return Response(_saved(request, StoredGroup()), status=201)


class GroupView(AdminView):
    @extend_schema(request=Group, responses={200: Group, **ADMIN_ERRORS})
    def put(self, request: Request, group_id: int) -> Response:
        """Set its name and members."""
        return Response(_saved(request, get_object_or_404(StoredGroup, pk=group_id)))

    @extend_schema(responses={204: None, **ADMIN_ERRORS})
    def delete(self, request: Request, group_id: int) -> Response:
        """Delete it, with its grants."""
        accounts.delete_group(get_object_or_404(StoredGroup, pk=group_id), by=str(request.user))
        return Response(status=204)


class TokensView(AdminView):
    @extend_schema(responses={200: list_of(Token), **ADMIN_ERRORS})
    def get(self, request: Request) -> Response:
        """Every token, without its secrets."""
        return Response(
            {"results": Token(models.Token.objects.select_related("user"), many=True).data}
        )

    @extend_schema(request=NewToken, responses={201: IssuedToken, **ADMIN_ERRORS})
    def post(self, request: Request) -> Response:
        """Issue a token. Its secrets are not shown again."""
        token, bearer = tokens.issue_token(
            **validated(NewToken, request.data), by=str(request.user)
        )
        return Response(Token(token).data | tokens.credentials(token, bearer), status=201)


class TokenView(AdminView):
    @extend_schema(responses={204: None, **ADMIN_ERRORS})
    def delete(self, request: Request, token_id: int) -> Response:
        """Revoke it."""
        tokens.revoke_token(get_object_or_404(models.Token, pk=token_id), by=str(request.user))
        return Response(status=204)


class AuditView(AdminView):
    @extend_schema(
        parameters=[AuditQuery], responses={200: list_of(AuditEntry, paged=True), **ADMIN_ERRORS}
    )
    def get(self, request: Request) -> Response:
        """Changes to users, grants, tokens and definitions, newest first."""
        query = validated_query(AuditQuery, request)
        entries = audit_log(query["q"])
        return Response(
            {
                "total": entries.count(),
                "results": AuditEntry(entries[page_in(query)], many=True).data,
            }
        )


urlpatterns = [
    path("users", UsersView.as_view()),
    path("users/<int:user_id>", UserView.as_view()),
    path("groups", GroupsView.as_view()),
    path("groups/<int:group_id>", GroupView.as_view()),
    path("tokens", TokensView.as_view()),
    path("tokens/<int:token_id>", TokenView.as_view()),
    path("audit", AuditView.as_view()),
]
