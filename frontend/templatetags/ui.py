"""Small pieces that many pages share."""

from django import template
from django.templatetags.static import static
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from catalog.entities.describe import EntityInfo
from catalog.words import counted, words_in

register = template.Library()

_ICON_OF_ROLE = {
    "container": "folder",
    "dataset": "table",
    "field": "columns-3",
    "process": "code",
    "term": "book",
}
_ICON_OF_WORD = {
    "provider": "server",
    "server": "server",
    "database": "database",
    "schema": "sitemap",
    "view": "eye",
    "report": "chart-bar",
    "dashboard": "chart-bar",
    "file": "file-text",
}
_EFFECT_MEANINGS = {
    "direct": "Values flow along this path",
    "indirect": "It decides which rows arrive",
    "possible": "Known only at table level, so this column may be involved",
}


@register.simple_tag
def icon(name: str) -> SafeString:
    sprite = static("frontend/icons.svg")
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name
    )


def icon_name(role: str, type_name: str) -> str:
    last_word = "".join(words_in(type_name)[-1:])
    if role in ("container", "dataset") and last_word in _ICON_OF_WORD:
        return _ICON_OF_WORD[last_word]
    return _ICON_OF_ROLE.get(role, "lock")


@register.simple_tag
def entity_icon(entity: EntityInfo) -> SafeString:
    return format_html(
        '<span class="role role-{}">{}</span>',
        entity.role,
        icon(icon_name(entity.role, entity.type)),
    )


@register.simple_tag
def effect_badge(effect: str) -> SafeString:
    html = '<span class="effect effect-{0}" title="{1}">{0}</span>'
    return format_html(html, effect, _EFFECT_MEANINGS[effect])


@register.filter
def breakable(path: str) -> SafeString:
    """Lets a long path wrap at its slashes."""
    return format_html_join(mark_safe("/<wbr>"), "{}", ((part,) for part in path.split("/")))


register.filter("counted", counted)
