"""A made-up retailer, from its shop's database to its dashboards. retailer.toml describes it."""

import tomllib
from importlib.resources import files

from catalog.models import Source
from catalog.read.reader import CatalogReader
from catalog.write.commit import CommitOptions, commit
from catalog.write.editor import Editor
from lineage.demo.curation import curate
from lineage.demo.estate import estate_of
from lineage.demo.lake import fill_lake
from lineage.demo.runs import record_runs

SOURCE = "demo"

_EXAMPLES = {
    "email": "/Shop/shop/public/customers/email",
    "margin": "/Dashboards/Finance/Revenue overview/Margin %",
    "cards": "/Back office/backoffice/crm/loyalty_cards",
}


def load_demo() -> None:
    """Only once, so that what someone did to the demo survives a restart."""
    if Source.objects.filter(name=SOURCE).exists():
        return
    plan, curated = (
        tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))
        for name in ("retailer.toml", "curation.toml")
    )
    editor = Editor("headwater serve", wait=True)
    earlier = plan | {
        "datasets": [dataset for dataset in plan["datasets"] if "is_new" not in dataset]
    }
    commit(estate_of(earlier), CommitOptions(SOURCE, editor.name, summary="The demo retailer"))
    curate(curated, editor)
    commit(estate_of(plan), CommitOptions(SOURCE, editor.name, summary="The retailer's next scan"))
    record_runs(editor.name)
    fill_lake(editor)


def demo_examples(reader: CatalogReader) -> dict[str, int]:
    """Entities that are good to start from, if the demo is loaded."""
    if not Source.objects.filter(name=SOURCE).exists():
        return {}
    found = {name: reader.match(path) for name, path in _EXAMPLES.items()}
    return {name: int(entities[0]) for name, entities in found.items() if len(entities)}
