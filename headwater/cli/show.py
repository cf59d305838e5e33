from headwater.cli.output import print_json, print_table, print_text
from headwater.cli.running import AsJson, AtRevision, EntityName, view_at


def show(entity: EntityName, at: AtRevision = None, as_json: AsJson = False) -> None:
    """Describe an entity: its type, properties and children."""
    from catalog.arrays import ints
    from catalog.entities.browsing import ordered_children
    from catalog.entities.describe import describe
    from catalog.entities.naming import resolve
    from catalog.entities.properties import facts_of
    from catalog.vocabulary import SOURCE_CODE
    from lineage.details import details_as_json, details_of
    from lineage.tags.tagging import tagging_of

    view = view_at(at)
    found = resolve(view, entity)
    if as_json:
        print_json(details_as_json(view, found))
        return
    details = details_of(view, found)
    print_text(details.entity.path, "bold")
    print_text(f"{details.entity.type} ({details.entity.role})")
    if marks := tagging_of(view).marks(ints([found]))[found]:
        print_text(f"Tags: {', '.join(map(str, marks))}")
    properties = sorted(details.facts.values.items())
    if rows := [(name, v) for name, values in properties for v in values if name != SOURCE_CODE]:
        print_text()
        print_table(("Property", "Value"), rows)
    if len(children := ordered_children(view, found)):
        facts = facts_of(view, children)
        print_text()
        print_table(
            ("Child", "Type", "Data type"),
            ((c.name, c.type, facts[c.id].data_type) for c in describe(view, children)),
        )
    if details.facts.source_code:
        print_text(f"\n{details.facts.source_code.expandtabs(4)}".replace("\r\n", "\n"))
