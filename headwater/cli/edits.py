from typing import Annotated

from typer import Argument, Option

from catalog.errors import HeadwaterError, quoted
from catalog.vocabulary import DESCRIPTION, OWNER, EdgeKind
from headwater.cli.base import AsJson, EntityName, editor, view_at
from headwater.cli.output import print_json, say


def edit(
    entity: EntityName,
    description: Annotated[
        str | None, Option(metavar="MARKDOWN", help='"" shows the imported one again.')
    ] = None,
    owners: Annotated[
        list[str] | None, Option("--owner", metavar="NAME", help="May repeat.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Describe an entity or name its owners. This outlasts imports."""
    from catalog.write.properties import ANY_VERSION, edit_properties

    changes = {} if description is None else {DESCRIPTION: [description]}
    changes |= {OWNER: owners} if owners else {}
    if not changes:
        raise HeadwaterError("Give --description or --owner.")
    reader = view_at()
    _report(
        edit_properties(reader, reader.resolve(entity), changes, ANY_VERSION, editor()), as_json
    )


def edge(
    start: Annotated[str, Argument(metavar="FROM")],
    end: Annotated[str, Argument(metavar="TO")],
    kind: Annotated[
        str, Option(help="DIRECT, FILTER, MAPS_TO, PERSPECTIVE or RELATION.")
    ] = "DIRECT",
    expression: Annotated[str, Option(help="How the value is made.")] = "",
    remove: Annotated[bool, Option("--remove", help="An imported edge is hidden.")] = False,
    reason: Annotated[str, Option(help="Why it is hidden.")] = "",
    as_json: AsJson = False,
) -> None:
    """Add an edge by hand, or take one away. This outlasts imports."""
    from catalog.write.edges import EdgeRef, add_edge, remove_edge

    if kind.lower() not in EdgeKind.words():
        raise HeadwaterError(f"{quoted(kind)} is none of {', '.join(k.name for k in EdgeKind)}.")
    reader = view_at()
    link = EdgeRef(reader.resolve(start), reader.resolve(end), EdgeKind.from_word(kind))
    change, note = (remove_edge, reason) if remove else (add_edge, expression)
    _report(change(reader, link, editor(), note), as_json)


def rename(
    entity: EntityName,
    name: Annotated[str, Argument(metavar="NEW_NAME")],
    parent: Annotated[str | None, Option(metavar="ENTITY", help="Also move it here.")] = None,
    as_json: AsJson = False,
) -> None:
    """Carry an entity's tags, descriptions and edges to a new name, before or after its import."""
    from catalog.write import rename as renaming

    reader = view_at()
    old, above = (
        reader.resolve(entity, or_vanished=True),
        reader.resolve(parent) if parent else None,
    )
    revision, survivor = renaming.rename(reader, old, name, editor(), above)
    renamed = view_at().with_vanished().describe_one(survivor)
    say(f"It is now {renamed.path}. This is revision {revision}.")
    if as_json:
        print_json({"revision": revision, "entity": renamed.as_json()})


def _report(revision: int | None, as_json: bool) -> None:
    say(f"Saved as revision {revision}." if revision else "It already was so.")
    if as_json:
        print_json({"revision": revision})
