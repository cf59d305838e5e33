from catalog.arrays import Ints
from catalog.batch.builder import BatchBuilder
from catalog.database.bulk import among
from catalog.database.lock import write_lock
from catalog.models import Claim, Source
from catalog.read.reader import CatalogReader
from catalog.vocabulary import LAKE_DATASET, LAKE_PROVIDER
from catalog.write.commit import CommitOptions, commit
from catalog.write.editor import Editor


def commit_edit(builder: BatchBuilder, editor: Editor, summary: str) -> int | None:
    with write_lock(wait=editor.wait):
        outcome = commit(builder.build(), _intent(editor, summary))
        if outcome.revision and (touched := _in_a_lake(outcome.ids)):
            from catalog.write.lake import follow_edit  # sqlglot and pydantic are slow to import

            lineage = follow_edit(
                CatalogReader.unrestricted(outcome.revision - 1),
                CatalogReader.unrestricted(),
                touched,
            ).build()
            if len(lineage.edges):
                commit(lineage, _intent(editor, "Made the load's lineage follow its settings"))
    return outcome.revision


def _intent(editor: Editor, summary: str) -> CommitOptions:
    return CommitOptions(
        Source.PEOPLE,
        editor.name,
        Source.Kind.PEOPLE,
        add=True,
        overwrite=True,
        allow_mass_removal=True,
        summary=summary,
    )


def _in_a_lake(entities: Ints) -> list[int]:
    claims = Claim.objects.filter(
        entity__in=among(entities), type__name__in=(LAKE_PROVIDER, LAKE_DATASET)
    )
    return sorted(set(claims.values_list("entity", flat=True)))
