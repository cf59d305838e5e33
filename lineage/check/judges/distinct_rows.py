"""Judges dropping a column by which a `SELECT DISTINCT *` tells rows apart."""

from catalog.arrays import ints
from catalog.vocabulary import ConstraintKind as Kind
from lineage.check.findings import Finding
from lineage.check.migration import Migration
from lineage.formats.sql.model import Column
from lineage.needs.dependents import Need, readers
from lineage.needs.few_rows import is_among
from lineage.needs.usage import copies_of


def judge_distinct_rows(migration: Migration, finding: Finding, column: Column) -> None:
    table = column.table
    keys = [each for each in table.constraints if each.kind == Kind.PRIMARY_KEY]
    if any(not key.involves(column) for key in keys):
        return  # the key still tells them apart
    finder = migration.finder
    copies = copies_of(finder, migration.entity_of(table), through_views=True)
    # A subquery's columns may flow nowhere, so this goes by the flows of whole tables.
    outputs = finder.leaving(copies)
    processes = set(outputs.process.tolist()) - {0}
    words = {each: migration.stored.words_near_distinct_star(each) for each in processes}
    if not any(words.values()):
        return
    names = {name.casefold() for name in migration.reader.names(copies)}
    hides_some = not migration.reader.name_visible[copies].all()
    takers = ints([each for each, near in words.items() if near & names or (near and hides_some)])
    suspects = readers(finder, outputs[is_among(outputs.process, takers)], Need.READS)
    finding.suspect("With DISTINCT *, {} may get fewer rows without it.", suspects)
