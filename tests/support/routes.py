"""Every route that the server has, read from the URL resolver and the integrations' own tables."""

import re
import uuid

from django.urls import URLResolver, get_resolver

from headwater.integrations.atlas.urls import ROUTES
from headwater.integrations.dataworks.dispatch import ACTIONS

OPEN_TO_ALL = {"healthz", "accounts/login/"}
ARGUMENT = re.compile(r"<(\w+):\w+>")


def url_patterns(patterns=None, prefix=""):
    """Each route, such as `tags/<int:tag_id>`, with its view."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from url_patterns(pattern.url_patterns, route)
        else:
            yield route, pattern.callback


def view_class(view):
    """The class behind a view, or None if it is a plain function."""
    return getattr(view, "cls", None) or getattr(view, "view_class", None)


def every_url(entity):
    """One address for each route that needs a sign-in, with `entity` for each number in it."""
    fillers = {
        "int": str(entity),
        "uuid": str(uuid.uuid4()),
        "slug": "csv",
        "str": "x",
        "path": "entity",
    }
    for route, _ in url_patterns():
        if route not in OPEN_TO_ALL:
            yield "/" + ARGUMENT.sub(lambda found: fillers[found[1]], route)


def atlas_routes():
    """Each method and form of address that Atlas's table serves, such as `lineage/$guid`."""
    for methods, pattern, _ in ROUTES:
        with_names = re.sub(r"\(\?P<(\w+)>[^)]*\)", r"$\1", pattern).replace(r"\w+", "type")
        for address in _alternatives(with_names):
            for method in methods.split():
                yield method, address


def _alternatives(pattern):
    """Spell out each choice in a regular expression: `a(?:b|c)?` gives `ab`, `ac` and `a`."""
    group = re.search(r"\(\?:([^()]*)\)(\??)", pattern)
    if not group:
        return [pattern]
    choices = group[1].split("|")
    if group[2]:
        choices.append("")
    spelled = [pattern[: group.start()] + choice + pattern[group.end() :] for choice in choices]
    return list(dict.fromkeys(text for each in spelled for text in _alternatives(each)))


def dataworks_actions():
    return list(ACTIONS)
