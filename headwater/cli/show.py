from headwater.cli.base import AsJson, AtRevision, EntityName, reader_at
from headwater.cli.gaps_output import print_gaps
from headwater.cli.output import print_json, print_table, print_text


def show(entity: EntityName, at: AtRevision = None, as_json: AsJson = False) -> None:
    """Describe an entity: its type, properties and children."""
    from catalog.vocabulary import SOURCE_CODE
    from lineage.entities.overview import overview_of
    from lineage.entities.serializers import OverviewSerializer
    from lineage.serializers import serialize

    reader = reader_at(at)
    overview = overview_of(reader, reader.resolve(entity))
    if as_json:
        print_json(serialize(OverviewSerializer, overview))
        return

    print_text(overview.entity.path, "bold")
    print_text(f"{overview.entity.type} ({overview.entity.role})")
    if overview.tags:
        print_text(f"Tags: {', '.join(map(str, overview.tags))}")
    properties = sorted(overview.properties.values.items())
    rows = [(name, value) for name, values in properties for value in values if name != SOURCE_CODE]
    if rows:
        print_text()
        print_table(("Property", "Value"), rows)
    if overview.children:
        of_child = reader.properties([child.id for child in overview.children])
        print_text()
        print_table(
            ("Child", "Type", "Data type"),
            ((child.name, child.type, of_child[child.id].data_type) for child in overview.children),
        )
    if overview.links:
        for title, found in overview.links.by_title.items():
            print_text()
            neighbours = ((row.entity.path, ", ".join(row.columns)) for row in found.rows)
            print_table((title, ""), neighbours)
    print_gaps(overview)
    if code := overview.properties.source_code:
        print_text(f"\n{code.expandtabs(4)}".replace("\r\n", "\n"))
