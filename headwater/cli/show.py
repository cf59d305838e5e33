from headwater.cli.base import AsJson, AtRevision, EntityName, view_at
from headwater.cli.output import print_json, print_table, print_text


def show(entity: EntityName, at: AtRevision = None, as_json: AsJson = False) -> None:
    """Describe an entity: its type, properties and children."""
    from catalog.arrays import ints
    from catalog.vocabulary import SOURCE_CODE
    from lineage.details import details_as_json, details_of
    from lineage.tags.entity_tags import entity_tags_of

    reader = view_at(at)
    found = reader.resolve(entity)
    if as_json:
        print_json(details_as_json(reader, found))
        return
    details = details_of(reader, found)
    print_text(details.entity.path, "bold")
    print_text(f"{details.entity.type} ({details.entity.role})")
    if marks := entity_tags_of(reader).marks(ints([found]))[found]:
        print_text(f"Tags: {', '.join(map(str, marks))}")
    properties = sorted(details.facts.values.items())
    if rows := [(name, v) for name, values in properties for v in values if name != SOURCE_CODE]:
        print_text()
        print_table(("Property", "Value"), rows)
    if len(children := reader.ordered_children(found)):
        facts = reader.properties(children)
        print_text()
        print_table(
            ("Child", "Type", "Data type"),
            ((c.name, c.type, facts[c.id].data_type) for c in reader.describe(children)),
        )
    if details.facts.source_code:
        print_text(f"\n{details.facts.source_code.expandtabs(4)}".replace("\r\n", "\n"))
