from catalog.batch.builder import BatchBuilder
from catalog.history.commit import Intent, commit
from catalog.history.people import Editor
from catalog.models import Source


def commit_edit(builder: BatchBuilder, editor: Editor, summary: str) -> int | None:
    intent = Intent(
        Source.PEOPLE,
        editor.name,
        Source.Kind.PEOPLE,
        add=True,
        overwrite=True,
        allow_mass_removal=True,
        summary=summary,
    )
    return commit(builder.build(), intent).revision
