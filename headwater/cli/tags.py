from typing import Annotated

from typer import Argument, Option

from catalog.errors import HeadwaterError, quoted
from catalog.words import pluralise
from headwater.cli.base import AsJson, AtRevision, EntityName, editor, view_at
from headwater.cli.output import print_json, print_table, print_text, say

TagName = Annotated[str, Argument(metavar="TAG")]


def tag(
    entity: EntityName,
    name: TagName,
    no_propagate: Annotated[
        bool, Option("--no-propagate", help="Keep it from flowing on.")
    ] = False,
    block: Annotated[bool, Option("--block", help="Stop the tag here instead.")] = False,
    remove: Annotated[bool, Option("--remove", help="Take the tag, or the block, off.")] = False,
    reason: Annotated[str, Option(help="Why it is blocked.")] = "",
    values: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="An attribute. May repeat.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Put a tag on an entity, making the tag if it is new."""
    from catalog.arrays import ints
    from catalog.models import Tag
    from catalog.write import tags
    from catalog.write.tag_definitions import TagDraft, define_tag
    from lineage.tags.entity_tags import entity_tags_of
    from lineage.tags.preview import would_free, would_reach

    if (block or remove) and (no_propagate or values):
        raise HeadwaterError("--no-propagate and --set go only with putting a tag on.")
    reader, by = view_at(), editor()
    found, tagging = reader.resolve(entity), entity_tags_of(reader)
    terms = tags.AssignmentOptions(
        propagates=not no_propagate, attributes=_attributes(values or [])
    )
    chosen = tagging.tags.named(name) if remove else tagging.tags.find(name)
    if chosen is None:
        tags.checked_options(reader, Tag(name=name), ints([found]), terms)
        chosen = define_tag(TagDraft(name), by)
        say(f"Made the new tag {quoted(chosen.name)}.")
    stop = tags.BlockTarget(found, tag=chosen.pk)
    revision: int | None
    if block and remove:
        revision, effect = tags.unblock(reader, stop, by), "Lifted the block."
    elif block:
        effect = f"Blocked {chosen}. That frees {would_free(tagging, stop).in_words}."
        revision = tags.block(reader, stop, reason, by)
    elif remove:
        revision, effect = tags.unassign(reader, [found], chosen, by), f"Took {chosen} off."
    else:
        reach = would_reach(tagging, chosen.pk, ints([found] if terms.propagates else []))
        effect = f"Tagged it {chosen}. That newly reaches {reach.in_words}."
        revision = tags.assign(reader, [found], chosen, terms, by)
    say(f"{effect} This is revision {revision}." if revision else "It already was so.")
    if as_json:
        print_json({"revision": revision})


def _attributes(given: list[str]) -> dict[str, str]:
    if bad := [pair for pair in given if "=" not in pair]:
        raise HeadwaterError(f"--set takes NAME=VALUE, not {quoted(bad[0])}.")
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in given)}


def tagged(name: TagName, at: AtRevision = None, as_json: AsJson = False) -> None:
    """List all that has a tag or a kind of it, and where each got it."""
    from lineage.tags import tagged as listing
    from lineage.tags.entity_tags import entity_tags_of

    tagging = entity_tags_of(view_at(at))
    found = listing.tagged(tagging, tagging.tags.named(name))
    if as_json:
        print_json(found.as_json())
        return
    certain = [("inherited" if r.inherited else "own", r) for r in found.rows(found.entities)]
    rows = [*certain, *(("may hold", r) for r in found.rows(found.may_hold, uncertain=True))]
    shown = [(how, row) for how, row in rows if how == "own" or row.entity.role != "process"]
    print_text(
        f"{found.tag}: {len(found.own):,} own, {len(found.inherited):,} inherited.",
        "bold",
    )
    if shown:
        print_table(
            ("Has it", "Type", "Path", "From"),
            (
                (
                    how,
                    r.entity.type,
                    r.entity.path,
                    ", ".join(o.label for o in r.origins if o != r.entity),
                )
                for how, r in shown
            ),
        )
    if len(shown) < len(rows):
        say(f"--json also lists {pluralise(len(rows) - len(shown), 'script part')}.")


def suggest(as_json: AsJson = False) -> None:
    """List columns that probably hold personal data, and those that may still hold a tag."""
    from lineage.tags.entity_tags import entity_tags_of
    from lineage.tags.suggestions import suggestions, suggestions_as_json

    reader = view_at()
    results = suggestions_as_json(reader, suggestions(entity_tags_of(reader)))
    if as_json:
        print_json({"results": results})
    elif results:
        print_table(
            ("Tag", "Path", "Reason"), ((r["tag"], r["path"], r["reason"]) for r in results)
        )
    else:
        say("There is nothing to review.")
