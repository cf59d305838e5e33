from typing import Annotated

from typer import Argument, Option

from catalog.words import pluralise
from headwater.cli.base import AsJson, AtRevision, reader_at
from headwater.cli.output import print_json, print_message, print_table


def search(
    text: Annotated[
        list[str], Argument(metavar="TEXT", help="Words, and filters like type:table.")
    ],
    limit: Annotated[int, Option(metavar="N", min=0, help="How many results to list.")] = 20,
    at: AtRevision = None,
    as_json: AsJson = False,
) -> None:
    """Find entities by their names, paths, descriptions and properties."""
    from lineage.entities.search import search as search_catalog
    from lineage.entities.serializers import SearchResultsSerializer
    from lineage.serializers import serialize
    from lineage.tags.entity_tags import entity_tags_of

    found = search_catalog(entity_tags_of(reader_at(at)), " ".join(text))
    if as_json:
        print_json(serialize(SearchResultsSerializer, found, slice(limit)))
        return
    if found.forgave_typos:
        print_message("Nothing is spelled like that. These are close.", "yellow")
    if page := found.entities[:limit]:
        print_table(("Type", "Path"), ((entity.type, entity.path) for entity in page))
    more = f" These are the first {limit:,}; --limit lists more." if found.total > limit else ""
    print_message(f"{pluralise(found.total, 'match')}.{more}")
