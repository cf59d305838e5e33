"""Takes out of a release's answers whatever a later release need not repeat."""

import re

from tests.release.client import UUID
from tests.release.comparison import ANY_NUMBER, ANY_TEXT

# Asking changes these.
_TIMES_OF_USE = ("last_used_at", "last_login")
# What a restricted reader is told of hidden things may be worded anew.
_EXPLANATIONS = ("detail", "errorMessage", "message", "Message")
# The worker's jobs run side by side, so what they make is numbered in no fixed order.
_NUMBERED = ("id", "revision", "to")
_NEW_TEXTS = ("time", "summary", "stage")


def unpin(request, answer, *, after_writes):
    edits = [_drop_times_of_use, _loosen_class_names]
    if request.target == "/api/v1/check" or request.target[0] == "check":
        edits.append(_drop_inherited_owners)
    if request.user == "viewer":
        edits.append(_loosen_explanations)
        edits += [
            edit for start, edit in _CORRECTED_FOR_VIEWER if request.target[: len(start)] == start
        ]
    if after_writes:
        edits.append(_loosen_new_values)
    for each in _objects_in(answer):
        for edit in edits:
            edit(each)
    if request.target == "/api/v1/revisions?limit=1":
        del answer["body"]["results"]  # it is asked for its total
    answer.get("forms", {}).pop("POST /diff", None)  # it only holds links, and is never sent
    return answer


def _objects_in(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _objects_in(item)


def _drop_times_of_use(fields):
    for name in _TIMES_OF_USE:
        fields.pop(name, None)


def _loosen_class_names(fields):
    """Django's own refusal names the model's class."""
    if str(fields.get("detail")).endswith("matches the given query."):
        fields["detail"] = ANY_TEXT


def _drop_inherited_owners(fields):
    """In a check, a field's owners are its dataset's, and what has none may come to inherit."""
    role = fields.get("role") or (fields.get("entity") or {}).get("role")
    if role == "field" or not fields.get("owners"):
        fields.pop("owners", None)


def _loosen_explanations(fields):
    fields.pop("reasons", None)
    for name in _EXPLANATIONS:
        if isinstance(fields.get(name), str):
            fields[name] = ANY_TEXT


def _loosen_new_values(fields):
    for name, value in fields.items():
        if name in _NUMBERED and type(value) is int:
            fields[name] = ANY_NUMBER
        elif isinstance(value, str) and (name in _NEW_TEXTS or re.search(UUID, value)):
            fields[name] = ANY_TEXT


def _drop_attributes_types(fields):
    """A type that only hidden entities have is no longer named."""
    fields.pop("types", None)


def _loosen_hidden_count(fields):
    """A difference now also counts the hidden entities that changed."""
    if "hidden" in fields:
        fields["hidden"] = ANY_NUMBER


def _drop_times_above_grants(fields):
    """What lies above a grant shows only its name. Lists are in the order of these times."""
    for name in ("CreateTime", "ModifyTime", "Databases"):
        fields.pop(name, None)


_CORRECTED_FOR_VIEWER = [
    ("/api/v1/attributes", _drop_attributes_types),
    ("/api/v1/diff", _loosen_hidden_count),
    ("GetDatabase", _drop_times_above_grants),
    ("ListDatabases", _drop_times_above_grants),
]
